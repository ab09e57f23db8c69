"""From a question to evidence, a prompt and an answer."""
