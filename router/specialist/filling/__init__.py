"""Filling a skill's slots: what is known so far, what a message adds, and asking for the rest."""
