"""spaCy, its pipelines, and cached parses."""
