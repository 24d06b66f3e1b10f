"""Speed and accuracy, measured as ratios within one run."""

import os

# A row times work that has long been compiled, unless it starts a process with `seconds_of`.
os.environ.setdefault("REGRETLESS_COMPILE", "1")
