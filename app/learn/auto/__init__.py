"""`auto`: several views of the data, a few kinds of model on each, and a validated blend."""
