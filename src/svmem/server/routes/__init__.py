"""The HTTP API, a file for each kind of thing. Each parses, calls the service and shapes the reply."""
