"""The command: options in, one call to the library, text out."""
