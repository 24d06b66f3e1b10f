"""From frames to files: all at once, a batch at a time, or as a folder of parts."""
