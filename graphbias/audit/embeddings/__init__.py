"""Bias in word embeddings (Papakyriakopoulos et al., 2020)."""

from typing import TYPE_CHECKING

from graphs.support.lazy import lazy_exports

if TYPE_CHECKING:
    from graphbias.audit.embeddings.alignment import align
    from graphbias.audit.embeddings.association import cosine_bias, weat
    from graphbias.audit.embeddings.audit import audit_embeddings
    from graphbias.audit.embeddings.correction import corrected_vectors
    from graphbias.audit.embeddings.sources import load_vectors
    from graphbias.data.vectors import Vectors, read_vectors, write_vectors

__all__ = [
    "Vectors",
    "align",
    "audit_embeddings",
    "corrected_vectors",
    "cosine_bias",
    "load_vectors",
    "read_vectors",
    "weat",
    "write_vectors",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "Vectors": "graphbias.data.vectors",
        "align": f"{__name__}.alignment",
        "audit_embeddings": f"{__name__}.audit",
        "corrected_vectors": f"{__name__}.correction",
        "cosine_bias": f"{__name__}.association",
        "load_vectors": f"{__name__}.sources",
        "read_vectors": "graphbias.data.vectors",
        "weat": f"{__name__}.association",
        "write_vectors": "graphbias.data.vectors",
    },
)
