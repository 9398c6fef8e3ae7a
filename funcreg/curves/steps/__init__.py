"""A file for each step that prepares curves."""
