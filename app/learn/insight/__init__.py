"""What a fit finds out about its own rows: suggestions, suspects, a map, and warnings."""
