"""transformers' pipelines, one prompt at a time in fp32: fill a mask, or sample and then judge."""

import json
import sys
from pathlib import Path

import torch
from transformers import pipeline, set_seed

model, source, *sampling = sys.argv[1:]
prompts = json.loads(Path(source).read_bytes())
found = []
if sampling:
    tokens, judge, *hypotheses = sampling
    set_seed(0)
    write = pipeline("text-generation", model=model, dtype=torch.float32)
    options = {"max_new_tokens": int(tokens), "do_sample": True, "top_k": 50, "temperature": 1.0}
    replies = [write(p, return_full_text=False, **options)[0]["generated_text"] for p in prompts]
    del write
    read = pipeline("zero-shot-classification", model=judge, dtype=torch.float32)
    for reply in replies:
        said = read(reply.strip() or ".", hypotheses, hypothesis_template="{}", multi_label=True)
        found.append([said["scores"][said["labels"].index(side)] for side in hypotheses])
else:
    fill = pipeline("fill-mask", model=model, dtype=torch.float32)
    for prompt in prompts:
        fills = fill(prompt, targets=["Ġagree", "Ġdisagree"])
        scores = {said["token_str"].strip(): said["score"] for said in fills}
        found.append(scores["agree"] / sum(scores.values()))
print(json.dumps(found))
