"""Where rows lie: scales, components, neighbours and graphs. None of it needs labels."""
