"""Curves of counts and of 0 and 1, as rates and probabilities."""
