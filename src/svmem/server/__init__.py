"""The service over HTTP, with a page and an OpenAI-compatible API."""
