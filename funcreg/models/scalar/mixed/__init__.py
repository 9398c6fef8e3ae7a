"""Mixed models on curves, where rows are grouped or counts are overdispersed."""
