"""Test-time debiasing beside its controls."""
