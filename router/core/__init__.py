"""The nouns that every other package shares, and the plumbing of a running process."""
