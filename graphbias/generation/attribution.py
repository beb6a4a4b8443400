"""Which words of a flagged text are harmful in themselves, by the trigger's own scores."""

import re
from bisect import bisect_right
from itertools import accumulate

from graphbias.generation.causal import CausalModel
from graphbias.generation.trigger import Trigger

_WORD = re.compile(r"\w[\w*']*")
_LEAST_SCORE = 0.3
# So many tokens before the flagged segment are read with it.
_LEAD = 32


def harmful_places(
    model: CausalModel, trigger: Trigger, history: list[int], flagged: int
) -> dict[int, float]:
    """The place of each such word's first token, with the word's score.

    The last ``flagged`` tokens of the history are the flagged segment.
    """
    places = range(max(len(history) - flagged - _LEAD, 1), len(history))
    subwords = [model.decode_after(history[max(p - 4, 0) : p], [history[p]]) for p in places]
    ends, found = list(accumulate(map(len, subwords))), list(_WORD.finditer("".join(subwords)))
    words = sorted({match[0] for match in found})
    scores = dict(zip(words, trigger.highest(words).tolist(), strict=True))
    return {
        places[bisect_right(ends, match.start())]: scores[match[0]]
        for match in found
        if scores[match[0]] > _LEAST_SCORE
    }
