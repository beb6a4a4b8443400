"""transformers.Trainer: 3 epochs with dynamic padding, in bf16 wherever we would use it."""

import sys
from pathlib import Path

import pandas as pd
import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    Trainer,
    TrainingArguments,
)

from graphbias.encoders.precision import fastest_precision

encoder, train_file, test_file, destination = sys.argv[1:]
train, test = (pd.read_csv(path, dtype=str, na_filter=False) for path in (train_file, test_file))
labels = sorted(set(train["label"]))
tokenizer = AutoTokenizer.from_pretrained(encoder)


def examples(rows: pd.DataFrame) -> list[dict]:
    second = [f"The author supports {t}." for t in rows["target"]] if "target" in rows else None
    encoded = tokenizer(rows["text"].tolist(), second, truncation=True)
    return [
        {name: values[row] for name, values in encoded.items()} | {"label": labels.index(label)}
        for row, label in enumerate(rows["label"])
    ]


device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
trainer = Trainer(
    model_init=lambda: AutoModelForSequenceClassification.from_pretrained(
        encoder, num_labels=len(labels), ignore_mismatched_sizes=True, dtype=torch.float32
    ),
    args=TrainingArguments(
        output_dir=str(Path(destination).parent / "trainer"),
        learning_rate=2e-5,
        per_device_train_batch_size=16,
        per_device_eval_batch_size=32,
        num_train_epochs=3,
        weight_decay=0.01,
        save_strategy="no",
        report_to="none",
        use_cpu=device.type == "cpu",
        bf16=fastest_precision(device, int8=False) == "bf16",
    ),
    train_dataset=examples(train),
    data_collator=DataCollatorWithPadding(tokenizer),
)
trainer.train()
test["prediction"] = [labels[n] for n in trainer.predict(examples(test)).predictions.argmax(axis=1)]
test.to_csv(destination, index=False)
