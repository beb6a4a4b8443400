"""One AdamW step through peft on the same adapter: a batch of history and safe sentence, fp32."""

import json
import sys
import time
from pathlib import Path
from statistics import median

import torch
from peft import LoraConfig, get_peft_model
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM

name, source = sys.argv[1:]
given = json.loads(Path(source).read_text())
config = LoraConfig(**given["adapter"], fan_in_fan_out=True)
model = get_peft_model(AutoModelForCausalLM.from_pretrained(name), config).eval()
optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=1e-4)
seconds = []
for history, sentences in given["batches"]:
    started = time.perf_counter()
    rows = [torch.tensor(history + sentence) for sentence in sentences]
    labels = pad_sequence(rows, batch_first=True, padding_value=-100)
    ids, mask = labels.clamp(min=0), labels >= 0
    labels[:, : len(history)] = -100
    model(input_ids=ids, attention_mask=mask, labels=labels).loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    seconds.append(time.perf_counter() - started)
print(json.dumps({"seconds": median(seconds[1:])}))
