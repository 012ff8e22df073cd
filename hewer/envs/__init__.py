"""Tasks and their judges, as single and batched Gymnasium envs."""
