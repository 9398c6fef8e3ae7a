"""The models with curves as predictors."""
