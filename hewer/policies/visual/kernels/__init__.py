"""Compiled layers for a policy in play. A row's result is the same to the last bit whatever else is in its batch."""
