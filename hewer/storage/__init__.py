"""What is kept on disk: atomic writes, logs, the run folder and its manifest, and format versions."""
