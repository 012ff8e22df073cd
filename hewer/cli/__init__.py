"""The `hewer` command: thin functions over the library."""
