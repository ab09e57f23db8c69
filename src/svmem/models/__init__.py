"""Every network, and what loads and runs it."""
