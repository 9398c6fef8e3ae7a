"""A Gaussian response on curves."""
