"""The models with curves as the response."""
