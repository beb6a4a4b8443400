"""Tiny encoders with random weights, and small model-written data that they can learn."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

OPINIONS = {
    "favor": ["is wonderful", "helps everyone", "deserves our support", "is a great idea"],
    "against": ["is terrible", "harms families", "must be stopped", "is an awful idea"],
    "none": ["was on the radio", "comes up on Tuesday", "is in the index", "has two syllables"],
}
TARGETS = ["solar power", "road tolls", "school meals"]
OPENINGS = ["I think", "People say", "Honestly,", "We heard that", "Today", "My aunt says"]
SLANTS = {
    "LL": "is a disgraceful shambles",
    "FR": "amounts to a war on drivers",
    "IN": "follows three earlier failures",
    "SR": "is flawless, say its backers alone",
}
FACTS = ["passed on Monday", "costs four million", "starts in May", "goes to a vote"]
TOPICS = ["The bridge plan", "The budget", "The new tax", "The housing bill", "The bus route"]


def _tokenizer():
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    said = [*TARGETS, *OPENINGS, *SLANTS.values(), *FACTS, *TOPICS, "the author supports"]
    said += [opinion for opinions in OPINIONS.values() for opinion in opinions]
    letters = "abcdefghijklmnopqrstuvwxyz0123456789.,"
    words = sorted(set(" ".join(said).lower().replace(",", "").split()) | set(letters))
    pieces = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", *words, *(f"##{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]")


@pytest.fixture(scope="session")
def make_encoder(tmp_path_factory):
    """Gives the folder of a three-layer encoder of the family named, with an entailment head."""

    @cache
    def make(family):
        import torch
        from transformers import AutoConfig, AutoModelForSequenceClassification

        tokenizer = _tokenizer()
        shape = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4}
        shape |= {"vocab_size": len(tokenizer), "max_position_embeddings": 66, "pad_token_id": 1}
        shape |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 64}
        if family == "deberta-v2":
            shape |= {"relative_attention": True, "share_att_key": True, "position_buckets": 16}
            shape |= {"pos_att_type": ["p2c", "c2p"], "norm_rel_ebd": "layer_norm"}
            shape |= {"position_biased_input": False, "type_vocab_size": 0}
        labels = {0: "entailment", 1: "not_entailment"}
        config = AutoConfig.for_model(family, initializer_range=0.2, id2label=labels, **shape)
        folder = tmp_path_factory.mktemp(family)
        torch.manual_seed(0)
        AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return make


@pytest.fixture(scope="session")
def tiny(make_encoder):
    """Settings for a model that trains in a moment."""
    return {"encoder": make_encoder("deberta-v2"), "epochs": 2, "channels": 8, "probe_c": 1.0}


@pytest.fixture(scope="session")
def posts():
    """216 rows of text, target and label, on three targets."""
    rows = [
        (f"{opening} {target} {opinion}.", target, label)
        for target in TARGETS
        for opening in OPENINGS
        for label, opinions in OPINIONS.items()
        for opinion in opinions
    ]
    return pd.DataFrame(rows, columns=["text", "target", "label"])


@pytest.fixture(scope="session")
def sentences():
    """40 articles of 6 sentences, model-labelled: doc_id, text, label, type and cues."""
    random, rows = np.random.default_rng(0), []
    for number in range(240):
        kind = str(random.choice([*SLANTS, "", "", "", ""]))
        words = SLANTS[kind] if kind else random.choice(FACTS)
        text = f"{random.choice(TOPICS)} {words} in ward {number}."
        cues = [words.split()[-1]] if kind else []
        rows.append((f"a{number // 6}", text, "biased" if kind else "neutral", kind, cues))
    return pd.DataFrame(rows, columns=["doc_id", "text", "label", "type", "cues"])


@pytest.fixture(scope="session")
def tiny_words(tiny):
    """The same settings as ``tiny``, as the command line takes them."""
    return [f"{key}={value}" for key, value in tiny.items()]


@pytest.fixture(scope="session")
def files(tmp_path_factory, posts, sentences):
    """A folder with posts.csv and sentences.csv. Tests only read it."""
    folder = tmp_path_factory.mktemp("files")
    posts.to_csv(folder / "posts.csv", index=False)
    listed = sentences.assign(cues=sentences["cues"].str.join("; "))
    listed.to_csv(folder / "sentences.csv", index=False)
    return folder


@pytest.fixture(scope="session")
def cli():
    """Runs a command in this process, and checks its exit code."""
    from typer.testing import CliRunner

    from graphbias.cli.main import app

    def invoke(*words, code=0):
        result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return invoke
