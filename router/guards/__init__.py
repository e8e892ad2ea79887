"""What stands between a model and everything else. docs/models.md is its manual."""
