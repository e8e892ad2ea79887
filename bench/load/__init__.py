"""Load runs on real processes. bench/README.md has the method."""
