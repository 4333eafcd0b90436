"""The HTTP layer: routes, schemas and access rules. No SQL and no mathematics."""
