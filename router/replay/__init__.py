"""Running a recorded turn again through today's code, with its recorded model and tool results."""
