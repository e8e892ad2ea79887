"""The `switchdesk` command."""
