"""The scripted controller: a map of its own, a bounded path search, and one routine for each option."""
