"""A builder on disk: JSON and safetensors, with a format version and a checksum."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import numpy as safetensors

from graphs.parsing.language import save_language
from graphs.parsing.parser import Parser
from graphs.relevance import Relevance
from graphs.statistics import WordStatistics
from graphs.support.atomic import atomic_path
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

FORMAT = 3
_SETTINGS, _ARRAYS, _PARSER = "builder.json", "words.safetensors", "parser"


def save_builder(
    folder: Path, parser: Parser, options: dict[str, Any], statistics: WordStatistics | None
) -> None:
    """Write the folder whole. It may replace an earlier builder, but nothing else."""
    if folder.exists() and not _replaceable(folder):
        raise UserError(f"{folder} holds something other than a graph builder. Give a new folder.")
    # A pipeline that was given in memory, or came with a loaded builder, has no other home.
    embedded = parser.embedded or not isinstance(parser.source, str | Path)
    pipeline = parser.pipeline
    saved: dict[str, Any] = {
        "format": FORMAT,
        "parser": {"source": None if embedded else pipeline.source, "version": pipeline.version},
        "options": options,
        "words": None,
    }
    with atomic_path(folder) as draft:
        draft.mkdir()
        if embedded:
            save_language(parser.annotator, draft / _PARSER)
        if statistics is not None:
            counted = statistics.relevance
            arrays = safetensors.save(
                {"keys": counted.keys, "counts": counted.counts, "factor": statistics.factor}
            )
            (draft / _ARRAYS).write_bytes(arrays)
            saved["words"] = {
                "sha256": hashlib.sha256(arrays).hexdigest(),
                "targets": statistics.targets,
                "vocabulary": statistics.vocabulary,
            }
        (draft / _SETTINGS).write_text(json.dumps(saved | {"checksum": fingerprint(saved)}))


def load_builder(folder: Path) -> tuple[Parser, dict[str, Any], WordStatistics | None]:
    """What ``save_builder`` was given."""
    if not (folder / _SETTINGS).is_file():
        raise UserError(f"{folder} has no {_SETTINGS}. Give a folder that a builder was saved to.")
    try:
        saved = json.loads((folder / _SETTINGS).read_bytes())
        if saved["format"] > FORMAT:
            raise UserError(
                f"The graph builder in {folder} has format {saved['format']}, and this version "
                f"reads up to {FORMAT}. Upgrade graphbias."
            )
        if saved.pop("checksum") != fingerprint(saved):
            raise ValueError(f"{_SETTINGS} fails its checksum")
        source = saved["parser"]["source"]
        parser = Parser(source or folder.resolve() / _PARSER, version=saved["parser"]["version"])
        parser.embedded = source is None
        return parser, saved["options"], _statistics(folder, saved)
    except UserError:
        raise
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"The graph builder in {folder} is damaged ({error}). Copy or save it again."
        ) from error


def _statistics(folder: Path, saved: dict[str, Any]) -> WordStatistics | None:
    words = saved["words"]
    if words is None:
        return None
    stored = (folder / _ARRAYS).read_bytes()
    if hashlib.sha256(stored).hexdigest() != words["sha256"]:
        raise ValueError(f"{_ARRAYS} fails its checksum")
    arrays: dict[str, np.ndarray] = safetensors.load(stored)
    vocabulary, targets = words["vocabulary"], words["targets"]
    literal = saved["options"]["formula"] == "paper"
    relevance = Relevance(
        arrays["keys"], arrays["counts"], len(targets), len(vocabulary) + 1, literal
    )
    return WordStatistics(vocabulary, targets, relevance, arrays["factor"])


def _replaceable(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    names = {path.name for path in folder.iterdir()}
    return not names or (_SETTINGS in names and names <= {_SETTINGS, _ARRAYS, _PARSER})
