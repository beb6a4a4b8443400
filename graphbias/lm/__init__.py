"""Hugging Face language models: one loader, likelihoods, and one sampler."""
