"""The solver core: arrays in, arrays out. It knows nothing of HTTP, SQL or files."""
