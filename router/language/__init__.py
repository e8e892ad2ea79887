"""Reading English and Chinese without a model."""
