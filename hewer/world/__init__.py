"""The simulator and its renderer. It knows nothing of tasks or agents."""
