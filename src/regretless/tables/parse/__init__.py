"""From cells of text to numbers and times, and what kind of values a column holds."""
