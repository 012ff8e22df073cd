"""Training, one stage to a module. `hewer.train.stages` lists them."""
