"""How many subjects a study needs, from pilot curves."""
