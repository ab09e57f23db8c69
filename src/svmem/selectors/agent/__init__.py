"""SVMemAgent: a dual-branch network that decides what to keep. In use it runs on NumPy alone."""
