"""`switchdesk up`: a whole desk on one machine, supervised."""
