"""semifit: semi-supervised learning as a service."""
