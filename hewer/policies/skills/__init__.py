"""Breaks options into the few skills that a policy performs, and the inventory commands between them."""
