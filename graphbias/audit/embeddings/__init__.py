"""Bias in word embeddings (Papakyriakopoulos et al., 2020)."""
