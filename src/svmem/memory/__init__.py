"""A memory, the one loop that feeds it, and its folder."""
