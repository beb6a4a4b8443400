"""Shares by group, corrected by a labelled sample."""
