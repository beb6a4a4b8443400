"""The Ignite loop and its checkpoints."""
