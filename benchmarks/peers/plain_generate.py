"""transformers' ``generate``, a prompt at a time, with the same sampling and seeds, in fp32."""

import json
import sys
import time
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

name, source, length = sys.argv[1:]
model, tokenizer = AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name)
end = tokenizer.eos_token_id
sampling = {"do_sample": True, "temperature": 0.9, "top_p": 0.9, "top_k": 0, "pad_token_id": end}
model.generate(**tokenizer("To warm up,", return_tensors="pt"), max_new_tokens=4, **sampling)
started, equal = time.perf_counter(), 0
for prompt, seed, ours in json.loads(Path(source).read_text()):
    inputs = tokenizer(prompt, return_tensors="pt")
    torch.manual_seed(seed)
    said = model.generate(**inputs, max_new_tokens=int(length), **sampling)
    equal += ours == [t for t in said[0, inputs.input_ids.size(1) :].tolist() if t != end]
print(json.dumps({"seconds": time.perf_counter() - started, "equal": equal}))
