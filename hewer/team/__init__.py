"""Specialists who cooperate with no coordinator. `hewer team` runs them."""
