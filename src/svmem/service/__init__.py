"""Named streams and the queue of questions. It knows nothing of HTTP."""
