"""Language models behind one small protocol: on a server, embedded in this process, or played back."""
