"""Takes each turn: classify, plan, dispatch, converge, confirm."""
