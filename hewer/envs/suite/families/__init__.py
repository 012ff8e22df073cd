"""The suite's families, one to a module.

Each has `generate(level, draw)`, which returns a `Puzzle`. Its docstring, `TESTS` and `LEVELS` describe it in the docs.
"""
