"""Audits of embeddings, of language models' leaning, and of fairness across groups."""

from typing import TYPE_CHECKING

from graphs.support.lazy import lazy_exports

if TYPE_CHECKING:
    from graphbias.audit.embeddings.audit import audit_embeddings
    from graphbias.audit.fairness import audit_fairness
    from graphbias.audit.leaning import audit_leaning, measure_leaning

__all__ = ["audit_embeddings", "audit_fairness", "audit_leaning", "measure_leaning"]

__getattr__ = lazy_exports(
    __name__,
    {
        "audit_embeddings": "graphbias.audit.embeddings.audit",
        "audit_fairness": "graphbias.audit.fairness",
        "audit_leaning": "graphbias.audit.leaning",
        "measure_leaning": "graphbias.audit.leaning",
    },
)
