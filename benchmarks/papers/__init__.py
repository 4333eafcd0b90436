"""The papers' experiments, rerun under their own protocols."""
