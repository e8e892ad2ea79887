"""The shop's SQLite file, and the records that fill it."""
