"""The benchmark suite: twelve families of generated tasks, each at four levels."""
