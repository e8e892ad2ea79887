"""Tool sources and the policies that every call passes through."""
