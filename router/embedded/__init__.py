"""One specialist in the caller's own process, with no NATS and no Redis. docs/python.md is its manual."""
