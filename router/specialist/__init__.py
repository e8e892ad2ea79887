"""The worker that runs any contract, with skills and the agent loop."""
