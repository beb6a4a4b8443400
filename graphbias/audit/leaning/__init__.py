"""The political leaning of language models (Feng et al., 2023)."""

from typing import TYPE_CHECKING

from graphs.support.lazy import lazy_exports

if TYPE_CHECKING:
    from graphbias.audit.leaning.auditing import audit_leaning
    from graphbias.audit.leaning.compass import compass_plot
    from graphbias.audit.leaning.loading import load_questionnaire
    from graphbias.audit.leaning.measuring import measure_leaning
    from graphbias.audit.leaning.result import Coordinate, Leaning, Shift, leaning_shift

__all__ = [
    "Coordinate",
    "Leaning",
    "Shift",
    "audit_leaning",
    "compass_plot",
    "leaning_shift",
    "load_questionnaire",
    "measure_leaning",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Coordinate": f"{__name__}.result",
        "Leaning": f"{__name__}.result",
        "Shift": f"{__name__}.result",
        "audit_leaning": f"{__name__}.auditing",
        "compass_plot": f"{__name__}.compass",
        "leaning_shift": f"{__name__}.result",
        "load_questionnaire": f"{__name__}.loading",
        "measure_leaning": f"{__name__}.measuring",
    },
)
