"""Text to graphs of word and sentence nodes, with pragmatics weights."""
