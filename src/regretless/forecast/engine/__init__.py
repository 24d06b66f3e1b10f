"""The one fold behind every kind of run: `start`, `advance` and `totals_of`, in `state`."""
