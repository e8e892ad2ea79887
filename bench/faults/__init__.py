"""Customers talk and confirm while the desk's processes are killed. docs/durability.md has the method."""
