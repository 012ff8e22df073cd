"""Hewer: build and compare hierarchical Minecraft agents."""
