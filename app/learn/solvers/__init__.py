"""Optimisers on plain arrays. None of them knows which algorithm calls it."""
