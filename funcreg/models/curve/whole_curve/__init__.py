"""The test of whether a term has any effect, anywhere on the curve."""
