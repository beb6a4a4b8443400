"""The code that an experiment's results come from."""

from importlib import metadata

from graphbias.models.identity import source_digest

_PACKAGES = ("graphbias", "torch", "torch-geometric", "transformers", "spacy", "scikit-learn")


def package_versions(*names: str) -> dict[str, str]:
    return {name: metadata.version(name) for name in names or _PACKAGES}


def source_identity(*packages: str) -> list[str]:
    """Our version, and a digest of our models, our experiments and the further ``packages``."""
    return [metadata.version("graphbias"), source_digest("graphbias.experiments", *packages)]
