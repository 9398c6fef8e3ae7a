"""Images as predictors."""
