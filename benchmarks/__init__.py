"""Programs that measure what the docs report. Run each as `python -m benchmarks.NAME`."""
