"""One column of raw cells → values. Nothing here knows which file the cells came from."""
