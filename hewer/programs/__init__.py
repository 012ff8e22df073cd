"""Code as action: programs over the options, the sandbox that runs them, and the library that keeps them."""
