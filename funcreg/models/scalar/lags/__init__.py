"""A filter from a continuous recording, as in lags(sound, 0, 19)."""
