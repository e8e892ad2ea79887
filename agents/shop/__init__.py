"""The reference shop: a small order system on SQLite, standing where a real shop's own would."""
