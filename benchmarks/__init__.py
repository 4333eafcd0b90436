"""Benchmarks that run semifit beside its peers. Each takes the data folder as an argument."""
