"""Fits and their tables."""
