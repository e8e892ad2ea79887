"""The shop's HTTP routes, and who may call them."""
