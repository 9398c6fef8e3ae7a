"""From files, tables and arrays to curves."""
