"""Where blocks are kept: the pool of loaded chunks, the window around each player, and a scene's edits."""
