"""Hewer inside other harnesses: an MCP server, an Inspect AI task and a TRL environment. Each needs its own extra."""
