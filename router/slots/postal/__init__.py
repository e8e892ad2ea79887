"""How postal addresses are read, for the `address` slot type."""
