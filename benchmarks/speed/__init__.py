"""Speed and scale, through HTTP and beside the peers: `python -m benchmarks.speed DATA`."""
