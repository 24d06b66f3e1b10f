"""Combine three scikit-learn models of daily demand, each refitted every four weeks.

Usage: from_scikit_learn.py [RULE]
"""

from pathlib import Path

import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import regretless as rl

days = pd.read_csv(Path(__file__).with_name("electricity.csv"), parse_dates=["date"])
weekdays = pd.get_dummies(days["date"].dt.day_name())
features, demand = days[["yesterday", "last_week"]].join(weekdays), days["demand"]
models = {
    "ridge": Ridge(),
    "trees": ExtraTreesRegressor(30, min_samples_leaf=2, random_state=0),
    "neighbours": make_pipeline(StandardScaler(), KNeighborsRegressor(3)),
}

# Each prediction must come from a model that has not seen its row, or the overfitted one wins.
folds = []
for train, test in TimeSeriesSplit(n_splits=10, test_size=28).split(features):
    fold = days.loc[test, ["date", "demand"]]
    for name, model in models.items():
        fold[name] = model.fit(features.loc[train], demand[train]).predict(features.loc[test])
    folds.append(fold)

result = rl.combine(pd.concat(folds), target="demand", interval=0.9)
print(result, end="\n\n")
print(result.table.set_index("date")[["lower", "combined", "upper"]].tail(1).round(1))
