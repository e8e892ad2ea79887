"""The tool code of this workspace."""
