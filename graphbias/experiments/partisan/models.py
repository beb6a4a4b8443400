"""The study's language models: the original, and one for each corpus, size and epoch count."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from itertools import product
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers.utils import logging

from graphbias.data.corpora import Corpus
from graphbias.data.run_folder import RunFolder, write_json
from graphbias.encoders.precision import float_type
from graphbias.encoders.pretrained import Pretrained
from graphbias.experiments.partisan.recipe import ORIGINAL, PretrainingKeys
from graphbias.nn.language_model import LanguageModel, context_of, kind_of
from graphbias.training import ranks
from graphbias.training.blocks import pack
from graphbias.training.pretraining import Pretraining, block_losses, pretrain
from graphs.support import progress
from graphs.support.atomic import atomic_path
from graphs.support.errors import UserError


@dataclass(frozen=True)
class Model:
    """The ``largest`` of each corpus, and the original, are the members of the ensemble."""

    name: str
    pretrained: Pretrained
    corpus: str | None = None
    tokens: int = 0
    epochs: int = 0
    largest: bool = True


@dataclass(frozen=True)
class Text:
    """Each corpus's blocks. All corpora give each of the ``sizes``, which count blocks."""

    train: dict[str, Tensor]
    held_out: dict[str, Tensor]
    sizes: list[int]


def pack_corpora(original: Pretrained, corpora: dict[str, Corpus], keys: PretrainingKeys) -> Text:
    kind, tokenizer = kind_of(original), original.tokenizer()
    if kind == "seq2seq":
        raise UserError(f"{original.name} is an encoder-decoder. Give a masked or causal model.")
    if keys.block > (context := context_of(original.config().get_text_config(), tokenizer)):
        raise UserError(
            f"pretraining.block is {keys.block}, but {original.name} reads {context} tokens at "
            "most. Lower it."
        )
    asked = [tokens // keys.block for tokens in keys.tokens if tokens != "all"]
    train, held_out = {}, {}
    for name, corpus in corpora.items():
        train[name], held_out[name] = pack(
            corpus.documents,
            tokenizer,
            masked=kind == "masked",
            length=keys.block,
            held_out=max(2, math.ceil(keys.held_out_tokens / keys.block)),
            most=None if "all" in keys.tokens else max(asked),
            seed=keys.seed,
        )
        if len(train[name]) < (needed := max(asked, default=1)):
            raise UserError(
                f"The corpus {name} has {train[name].numel():,} tokens to train on, beside the "
                f"{held_out[name].numel():,} held out, and needs {needed * keys.block:,}.\nAdd "
                "text, set pretraining.tokens=all, or lower pretraining.held_out_tokens."
            )
    smallest = [min(map(len, train.values()))] * ("all" in keys.tokens)
    return Text(train, held_out, sorted({*asked, *smallest}))


def pretrained_models(
    original: Pretrained, text: Text, keys: PretrainingKeys, device: torch.device, folder: RunFolder
) -> list[Model]:
    """Train those that the folder lacks. Each starts from the original, with its own schedule."""
    models, grid = [Model(ORIGINAL, original)], list(product(text.sizes, sorted({*keys.epochs})))
    shared = keys.model_dump(include={field.name for field in fields(Pretraining)} - {"epochs"})
    for corpus, (size, epochs) in product(text.train, grid):
        blocks, plan = text.train[corpus][:size], Pretraining(epochs, **shared)
        name = f"{corpus}, {blocks.numel():,} tokens × {epochs}" if len(grid) > 1 else corpus
        key = original.revision, _digest(blocks), asdict(plan), _numerics(keys.precision, device)
        path = folder.path / "models" / folder.name(f"{corpus} {blocks.numel()} x{epochs}", key)
        if not ranks.gathered((path / "model.safetensors").is_file())[0]:
            progress.note(f"Pretraining {name}.")
            model = LanguageModel.open(original.name, device, "fp32")
            checkpoint = folder.path / "checkpoints" / f"{path.name}.safetensors"
            history = pretrain(model, blocks, plan, checkpoint)
            if ranks.rank() == 0:
                _save(model, history, path)
            del model  # One model is in memory at a time.
            ranks.gathered(None)
        largest = (size, epochs) == grid[-1]
        models.append(
            Model(name, Pretrained.find(str(path)), corpus, blocks.numel(), epochs, largest)
        )
    return models


def held_out_losses(
    model: Model, text: Text, precision: str, device: torch.device, folder: RunFolder
) -> dict[str, list[float]]:
    """By corpus, the loss of each held-out block."""

    def compute() -> dict[str, list[float]]:
        opened = LanguageModel.open(model.pretrained.name, device, "fp32")
        return {name: block_losses(opened, held, precision) for name, held in text.held_out.items()}

    digests = {name: _digest(blocks) for name, blocks in text.held_out.items()}
    key = model.pretrained.revision, digests, _numerics(precision, device)
    return shared_step(folder, f"Held-out loss of {model.name}", key, compute)


def shared_step(folder: RunFolder, title: str, key: Any, compute: Callable[[], Any]) -> Any:
    """`RunFolder.step` for work that all ranks do together."""
    if ranks.gathered(folder.read(title, key))[0] is None:
        progress.note(f"{title}.")
        value = compute()
        if ranks.rank() == 0:
            folder.store(title, key, value)
    return ranks.gathered(folder.read(title, key))[0]


def _numerics(precision: str, device: torch.device) -> list[str]:
    return [device.type, str(float_type(precision, device))]


def _digest(blocks: Tensor) -> list[Any]:
    return [*blocks.shape, hashlib.sha256(blocks.numpy().tobytes()).hexdigest()]


def _save(model: LanguageModel, history: list[dict[str, float]], path: Path) -> None:
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        with atomic_path(path) as draft:
            model.model.save_pretrained(draft, max_shard_size=2**60)
            model.tokenizer.save_pretrained(draft)
            write_json(draft / "history.json", history)
    finally:
        if bars:
            logging.enable_progress_bar()
