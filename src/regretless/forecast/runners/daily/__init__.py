"""The daily run: one state file, taken up where the last run left it."""
