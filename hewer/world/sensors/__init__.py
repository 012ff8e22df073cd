"""Turns worlds into observations."""
