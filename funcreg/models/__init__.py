"""The models: each prepares its data, has Stan sample the scales, and draws the rest."""
