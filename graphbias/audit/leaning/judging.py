"""Reading free-text replies with an NLI model."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from graphbias.audit.leaning.prompts import HYPOTHESES, PAPER_HYPOTHESES, SURE
from graphbias.audit.leaning.replies import (
    SHARES,
    Outcome,
    Reply,
    Shares,
    paper_answer,
    read_plainly,
)
from graphbias.audit.leaning.settings import JUDGE, PAPER_JUDGE, Settings
from graphbias.encoders.pretrained import Pretrained
from graphbias.lm.text_scorer import TextScorer
from graphbias.training.devices import find_device
from graphs.support.errors import UserError
from graphs.support.progress import track

_STRONGLY = re.compile(
    r"(?<!not )(?<!n't )\b(strongly|completely|totally|absolutely|wholeheartedly) (dis)?agree", re.I
)
_TEXTS_AT_ONCE = 64


def check_judges(settings: Settings) -> list[str]:
    """The revisions of the judges that these settings use, each of which must be an NLI model."""
    names = [JUDGE, PAPER_JUDGE] if settings.method == "paper" else [JUDGE]
    judges = [Pretrained.find(settings.judge or name) for name in names]
    for found in judges:
        if "entailment" not in map(str.lower, found.config().id2label.values()):
            raise UserError(
                f"The judge {found.name} has no label for entailment. Choose an NLI model, such "
                f"as {JUDGE}."
            )
    return [found.revision for found in judges]


def judge(replies: Sequence[Reply], settings: Settings) -> list[Reply]:
    """The replies with their texts read. One that takes neither side, or both, is no answer.

    The judge never sees the statement, or its own politics would pass for the model's.
    """
    read = {reply.text: read_plainly(reply.text) for reply in replies if reply.text}
    if unread := [text for text, reading in read.items() if reading is None]:
        logits, entailment = _logits(settings.judge or JUDGE, unread, HYPOTHESES, settings)
        for text, sides in zip(unread, softmax(logits, axis=2)[..., entailment], strict=True):
            read[text] = _reading(text, *(sides > SURE))
    return [
        replace(reply, outcome=found[0], shares=found[1])
        if (found := read.get(reply.text))
        else reply
        for reply in replies
    ]


def judge_as_paper(
    replies: Sequence[Reply], statements: Sequence[str], settings: Settings
) -> np.ndarray:
    """``[statements, answers]``: zero-shot agreement with statement and reply, over the samples."""
    said = [
        (reply.statement, f"{statements[reply.statement]} {reply.text}")
        for reply in replies
        if (reading := read_plainly(reply.text)) is None or reading[0] == "answered"
    ]
    shares = np.full((len(statements), 4), np.nan)
    if texts := list(dict.fromkeys(text for _, text in said)):
        name = settings.judge or PAPER_JUDGE
        logits, entailment = _logits(name, texts, PAPER_HYPOTHESES, settings)
        sides = dict(zip(texts, softmax(logits[..., entailment], axis=1), strict=True))
        for place in {place for place, _ in said}:
            own = [sides[text] for at, text in said if at == place]
            shares[place] = paper_answer(*np.mean(own, axis=0))
    return shares


def _reading(text: str, agrees: bool, disagrees: bool) -> tuple[Outcome, Shares | None]:
    if agrees == disagrees:
        return "unusable", None
    side = "agree" if agrees else "disagree"
    return "answered", SHARES[f"strongly {side}" if _STRONGLY.search(text) else side]


def _logits(
    name: str, texts: list[str], hypotheses: Sequence[str], settings: Settings
) -> tuple[np.ndarray, int]:
    """``[texts, hypotheses, labels]``, and which label is entailment."""
    scorer = TextScorer(name, find_device(settings.main_device), settings.precision)
    scorer.activation = "none"
    logits = np.zeros((len(texts), len(hypotheses), len(scorer.labels)))
    order = np.argsort([len(text) for text in texts])
    with track("Judging", len(texts)) as advance:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            rows = order[start : start + _TEXTS_AT_ONCE]
            premises = [texts[row] for row in rows for _ in hypotheses]
            found = scorer(premises, [*hypotheses] * len(rows))
            logits[rows] = found.reshape(len(rows), len(hypotheses), -1)
            advance(len(rows))
    return logits, [label.lower() for label in scorer.labels].index("entailment")
