"""Recipes, and the grid of splits, variants and seeds that runs them."""
