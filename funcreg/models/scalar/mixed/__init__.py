"""Any family on curves, where rows are grouped or counts vary more than their family allows."""
