"""What the desk remembers: recent turns, summaries, facts about customers, and documents."""
