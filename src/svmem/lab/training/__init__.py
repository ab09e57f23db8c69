"""Training an agent: cold start from teachers, then GRPO with DAAD."""
