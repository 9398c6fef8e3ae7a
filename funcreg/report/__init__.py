"""Figures, sentences and the page: the only code that knows matplotlib."""
