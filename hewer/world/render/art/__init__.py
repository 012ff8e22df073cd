"""Textures, painted by code. No asset of the game is used."""
