"""Fits, their tables and regions, and saving them."""
