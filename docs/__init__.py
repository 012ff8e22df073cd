"""The manual. It is a package only so that `docs.tools` can be imported."""
