"""Checkers for your own tasks, options, planners, controllers and backends."""
