"""NATS, Redis and local processes."""
