"""Token states, from any Hugging Face model or from word vectors."""
