"""One specialist in the caller's own process, with no NATS and no Redis. docs/reference/python.md is its manual."""
