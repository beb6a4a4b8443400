"""Reading and writing tables and articles, and the benchmarks."""
