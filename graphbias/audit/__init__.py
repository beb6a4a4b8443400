"""Audits of embeddings, of language models' leaning, and of fairness across groups."""
