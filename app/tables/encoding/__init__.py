"""Typed table → matrix. What is learned here is stored with the model."""
