"""Reading and writing tables, benchmarks, and splits."""
