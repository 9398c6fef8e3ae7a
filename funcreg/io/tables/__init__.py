"""From the cells of a sheet, or from a DataFrame, to a Table."""
