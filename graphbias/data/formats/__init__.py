"""One file a file format: from bytes to rows."""
