"""Which rows belong together: subjects, items, clinics, sessions. Stated by the user, or found from the data."""
