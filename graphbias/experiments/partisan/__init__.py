"""From partisan pretraining to the fairness of classifiers (Feng et al., 2023)."""
