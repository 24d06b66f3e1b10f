"""Combine statsforecast's models, points and intervals alike, and forecast the next two days.

make_statsforecast_cv.py shows where the table comes from. Usage: from_statsforecast.py [RULE]
"""

from pathlib import Path

import pandas as pd

import regretless as rl

# The rows of cross_validation(), and then those of forecast(), whose y is empty.
table = pd.read_csv(Path(__file__).with_name("statsforecast_cv.csv"), parse_dates=["ds", "cutoff"])

result = rl.combine(table, report="report.html")
print(result, end="\n\n")

future = result.table[table["y"].isna()]
print(future.set_index("ds")[["combined-lo-80", "combined", "combined-hi-80"]].round(1))
