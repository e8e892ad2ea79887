"""Customers talk and confirm while the desk's processes are killed. bench/README.md has the method."""
