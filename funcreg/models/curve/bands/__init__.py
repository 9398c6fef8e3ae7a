"""The one rule for bands: a steadied standard error, times a multiplier from simulated studies."""
