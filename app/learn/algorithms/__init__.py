"""The algorithms: short recipes over the shared parts, each listed in `registry`."""
