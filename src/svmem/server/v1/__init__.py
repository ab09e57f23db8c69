"""`/v1`: each stream as a model that any OpenAI client can talk to."""
