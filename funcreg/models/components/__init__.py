"""How curves vary: their modes between and within subjects, and their reliability."""
