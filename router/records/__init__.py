"""Logs, traces, metrics and the audit trail."""
