"""`switchdesk up`: the whole desk on one machine, as supervised child processes."""
