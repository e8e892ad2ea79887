"""Answering from a contract's Markdown documents. docs/knowledge.md is its manual."""
