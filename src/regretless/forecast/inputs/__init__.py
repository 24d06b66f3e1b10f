"""From what the user passed to a `Batch` of rows: which column is what, and its numbers."""
