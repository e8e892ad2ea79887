"""NATS: the connection, its streams and queues, discovery and dispatch."""
