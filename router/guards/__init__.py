"""What stands between a model and everything else. docs/guards.md is its manual."""
