"""How much of a model the desk may use: its level, and its budgets beyond one turn. No I/O."""
