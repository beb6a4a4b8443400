"""Our side of the training benchmarks: one process that fits with the defaults and predicts."""

import sys

import pandas as pd

import graphbias

estimator, train_file, test_file, destination = sys.argv[1:]
train, test = (pd.read_csv(path, dtype=str, na_filter=False) for path in (train_file, test_file))
taught = {"cues": train["cues"]} if "cues" in train else {}
model = getattr(graphbias, estimator)().fit(train, train["label"], **taught)
test.assign(prediction=model.predict(test)).to_csv(destination, index=False)
