"""Several named streams behind one HTTP server, with a page and an OpenAI-compatible API."""
