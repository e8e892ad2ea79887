"""The OpenAI-compatible client, and what a turn may spend on it."""
