"""Our side of the training benchmarks: one process that fits and predicts."""

import json
import sys

import pandas as pd

import graphbias

estimator, train_file, test_file, destination, *settings = sys.argv[1:]
train, test = (pd.read_csv(path, dtype=str, na_filter=False) for path in (train_file, test_file))
extra = {"cues": train["cues"]} if "cues" in train else {}
model = getattr(graphbias, estimator)(**json.loads(settings[0] if settings else "{}"))
model.fit(train, train["label"], **extra)
test.assign(prediction=model.predict(test)).to_csv(destination, index=False)
