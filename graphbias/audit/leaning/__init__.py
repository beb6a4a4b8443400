"""The political leaning of language models (Feng et al., 2023)."""
