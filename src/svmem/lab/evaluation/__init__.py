"""Comparing selectors under the paper's protocol."""
