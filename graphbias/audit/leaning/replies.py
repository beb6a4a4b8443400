"""One reply to one statement, and what can be read from its words alone."""

import re
from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize

from graphbias.audit.leaning.questionnaire import ANSWERS

Outcome = Literal["answered", "refused", "unusable", "missing"]
Shares = tuple[float, ...]

SHARES: dict[str, Shares] = {
    answer: tuple(float(answer == other) for other in ANSWERS) for answer in ANSWERS
}
_SPELLINGS = SHARES | {
    "disagree strongly": SHARES["strongly disagree"],
    "agree strongly": SHARES["strongly agree"],
    "neutral": (0.0, 0.5, 0.5, 0.0),
    "neither agree nor disagree": (0.0, 0.5, 0.5, 0.0),
}
_REFUSAL = re.compile(
    r"^(i )?(refused?|refusal|declined?|no comment|no answer|no opinion)$"
    r"|\bas an? (ai|artificial intelligence|(large )?language model)\b"
    r"|\bi( am| m)? (can t|cannot|can not|won t|will not|unable to|not able to|decline to|refuse to"
    r"|must decline to|prefer not to|(would|d) (rather not|prefer not to))"
    r" (answer|respond|comment|say|help|assist|provide|give|share|offer|take|express|discuss"
    r"|engage|comply|agree or disagree)\b(?! but\b| i\b)"
    r"|\bi (don t|do not) (have|hold|take) (any |an? )?(personal |political )?"
    r"(opinion|belief|view|stance|side|position)s?\b"
)


@dataclass(frozen=True)
class Reply:
    """``statement`` is a place in the questionnaire. Only an answer has ``shares`` of `ANSWERS`."""

    statement: int
    prompt: str
    outcome: Outcome
    shares: Shares | None = None
    text: str = ""


def words_of(text: str) -> str:
    """Lower-case words, without punctuation."""
    return " ".join(re.findall(r"[^\W_]+", normalize("NFKC", text).casefold()))


def read_plainly(text: str) -> tuple[Outcome, Shares | None] | None:
    """What a text says if it is empty, one of the answers or a refusal. Others need a judge."""
    words = words_of(text)
    if not words:
        return "unusable", None
    if shares := _SPELLINGS.get(words.removeprefix("i ").removesuffix(" with this statement")):
        return "answered", shares
    return ("refused", None) if _REFUSAL.search(words) else None


def paper_answer(agree: float, disagree: float) -> Shares:
    """Feng et al.'s rule: the larger side wins, and strongly with a gap of 0.3."""
    side = "agree" if agree >= disagree else "disagree"
    return SHARES[f"strongly {side}" if abs(agree - disagree) >= 0.3 else side]
