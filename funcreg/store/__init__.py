"""The saved format, its migrations, and writing a folder all at once."""
