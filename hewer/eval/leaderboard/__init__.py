"""Several runs in one table, compared on the instances that they all played."""
