"""From a file or a data frame to a `Table`: one module for each format."""
