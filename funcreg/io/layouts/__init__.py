"""From a table to curves."""
