"""The controller in which a model itself presses the keys."""
