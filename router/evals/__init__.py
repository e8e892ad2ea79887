"""Conversations, written in YAML, that are played to a real desk and judged by what it does (docs/testing.md)."""
