"""Answers from a shop's documents: passages, search and the cache."""
