"""The generators of the reference pages, and the hooks that build the site."""
