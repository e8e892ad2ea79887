"""Switchdesk."""
