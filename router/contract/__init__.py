"""Contract files: their model, loading and compatibility."""
