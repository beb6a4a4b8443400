"""A model over a file: streaming, resuming and explaining."""
