"""Several runs of the suite in one table, compared on the instances that they all played."""
