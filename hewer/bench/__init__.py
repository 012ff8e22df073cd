"""`hewer bench`: the simulator's speed and size, beside its peers'."""
