"""The model for sparse curves."""
