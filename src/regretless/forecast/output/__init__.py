"""A finished run as columns, files, figures and words."""
