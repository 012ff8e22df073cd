"""Shares episodes among processes of this machine, or among Ray actors."""
