"""Backends that serve the reference shop's API in front of a real shop system."""
