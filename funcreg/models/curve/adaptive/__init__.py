"""The default model for dense curves."""
