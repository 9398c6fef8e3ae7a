"""Finding the header among the first rows of a sheet."""
