"""The OpenAI-compatible client and its scripted double."""
