"""Debiasing generation at test time (Shen et al., 2026)."""
