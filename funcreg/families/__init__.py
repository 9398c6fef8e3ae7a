"""A file for each likelihood."""
