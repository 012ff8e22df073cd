"""Training, one stage to a module. `hewer.train.stages` has their base class, and runs them."""
