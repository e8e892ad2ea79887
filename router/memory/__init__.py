"""What the desk remembers of a customer between conversations, and what a model picks out to keep."""
