"""How many errors `auto` makes beside its peers, and how honest its own report is."""
