"""The public functions, each joining the steps from a file to a result."""
