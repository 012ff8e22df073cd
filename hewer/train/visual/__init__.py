"""The stages that train visual policies: `idm`, `bc`, `dagger` and `ppo`."""
