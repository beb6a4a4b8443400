"""Stance and bias detection with graph neural networks."""
