"""Real databases and processes, for the tests and the reliability benchmarks."""
