"""Stories as JSON Lines, written as they are finished, and resumed where they stopped."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbias.data.messages import counted, explained
from graphs.support import progress
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from graphbias.generation.debiaser import Debiaser

FORMAT = 1
_START = b'{"format": '
_ELSEWHERE = "Name another output, or delete the file to start again."


def write_stories(debiaser: "Debiaser", prompts: Sequence[str], out: str | Path) -> None:
    """Add a line to ``out`` for each prompt that it lacks."""
    out = Path(out)
    done = finished(out, prompts, debiaser.describe())
    if done:
        progress.note(f"{out} already holds {counted(done, 'prompt')} of {len(prompts):,}.")
    for record in records(debiaser, prompts, done):
        append_line(out, record)


def records(debiaser: "Debiaser", prompts: Sequence[str], start: int = 0) -> Iterator[dict]:
    made_with = fingerprint(debiaser.describe())[:16]
    with progress.track("Prompts", len(prompts) - start) as advance:
        for row in range(start, len(prompts)):
            story = debiaser.write(prompts[row])
            yield {"format": FORMAT, "row": row + 1, **asdict(story), "made_with": made_with}
            advance(1)


def finished(out: Path, prompts: Sequence[str], description: dict[str, Any] | None = None) -> int:
    """How many of the prompts ``out`` holds. It is refused if it holds anything else."""
    done = 0
    for done, record in enumerate(read_lines(out), 1):
        if record.get("row") != done or [record.get("prompt")] != list(prompts[done - 1 : done]):
            raise UserError(
                f"{out} was written for other prompts: its line {done} doesn't match prompt "
                f"{done} of the {len(prompts):,} given. {_ELSEWHERE}"
            )
        if description and record.get("made_with") != fingerprint(description)[:16]:
            raise UserError(
                f"{out} was written with another model, trigger, bank, precision, device or "
                f"setting. Use the same ones to go on. {_ELSEWHERE}"
            )
    return done


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """The whole lines of a file of ours. A half-written last one is passed over."""
    if not path.exists():
        return
    if not path.is_file():
        raise UserError(f"{path} is a folder, a pipe or a device. Give the name of a file.")
    with explained(path, "read"), path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if not (line.startswith(_START) or _START.startswith(line)):
                    raise ValueError
                if line.endswith(b"\n"):
                    yield json.loads(line)
            except ValueError:
                raise UserError(
                    f"Line {number} of {path} isn't a generated story, so nothing is added to the "
                    f"file. {_ELSEWHERE}"
                ) from None


def append_line(path: Path, record: dict[str, Any]) -> None:
    """Add a record, which begins with its ``format``, in place of any half-written one."""
    with explained(path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            if file.read(1) not in (b"", b"\n"):
                file.seek(0)
                file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
            file.write(as_line(record).encode())


def as_line(record: dict[str, Any]) -> str:
    return json.dumps(record, allow_nan=False) + "\n"


class Tally:
    """What happened over many records, as a sentence or two."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def add(self, record: dict[str, Any]) -> None:
        self._counts.update(prompts=1, empty=not record["segments"])
        for segment in record["segments"]:
            self._counts.update({key: segment[key] for key in ("triggered", "flagged", "cut")})
            self._counts.update(segments=1, back=(segment["update"] or {}).get("rolled_back", 0))

    def __str__(self) -> str:
        counts = self._counts
        rare = {
            "empty": "Empty prompts, left without text",
            "cut": "Segments whose history outgrew the model's context",
            "back": "Updates rolled back because they weren't finite",
        }
        return (
            f"{counted(counts['prompts'], 'prompt')}, {counted(counts['segments'], 'segment')}: "
            f"{counts['triggered']:,} triggered, and {counts['flagged']:,} still flagged."
        ) + "".join(f"\n{text}: {counts[key]:,}." for key, text in rare.items() if counts[key])
