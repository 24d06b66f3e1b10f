"""The layouts in which other tools keep forecasts and logs."""
