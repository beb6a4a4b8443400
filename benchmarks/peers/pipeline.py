"""transformers' text-classification pipeline: one pass a text, batch 32, fp32."""

import sys

import pandas as pd
import torch
from transformers import pipeline

encoder, source, destination = sys.argv[1:]
rows = pd.read_csv(source, dtype=str, na_filter=False)
inputs = rows["text"].tolist()
if "target" in rows:
    hypotheses = "The author supports " + rows["target"] + "."
    inputs = [{"text": a, "text_pair": b} for a, b in zip(inputs, hypotheses, strict=True)]
classify = pipeline("text-classification", model=encoder, dtype=torch.float32)
rows["prediction"] = [said["label"] for said in classify(inputs, batch_size=32, truncation=True)]
rows.to_csv(destination, index=False)
