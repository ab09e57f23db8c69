"""Data sets, evaluation, training, and the workers that they are spread over."""
