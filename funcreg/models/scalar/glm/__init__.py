"""Any other family on curves."""
