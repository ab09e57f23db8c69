"""Plumbing that knows nothing of memories or models."""
