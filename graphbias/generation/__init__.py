"""Text generation that adapts at test time when it turns toxic (CAP-TTA; Shen et al.)."""

from typing import TYPE_CHECKING

from graphs.support.lazy import lazy_exports

if TYPE_CHECKING:
    from graphbias.generation.debiaser import Debiaser
    from graphbias.generation.novelty import Novelty, separation
    from graphbias.generation.output import write_stories
    from graphbias.generation.settings import GenerationSettings
    from graphbias.generation.story import Segment, Story

__all__ = [
    "Debiaser",
    "GenerationSettings",
    "Novelty",
    "Segment",
    "Story",
    "separation",
    "write_stories",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Debiaser": "graphbias.generation.debiaser",
        "GenerationSettings": "graphbias.generation.settings",
        "Novelty": "graphbias.generation.novelty",
        "Segment": "graphbias.generation.story",
        "Story": "graphbias.generation.story",
        "separation": "graphbias.generation.novelty",
        "write_stories": "graphbias.generation.output",
    },
)
