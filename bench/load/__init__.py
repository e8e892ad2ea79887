"""Load runs on real processes. docs/capacity.md has the method."""
