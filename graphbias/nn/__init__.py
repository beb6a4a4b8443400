"""Encoders, graph layers, heads and losses."""
