"""What every learner shares: its latest rows, connectedness and alerts. All of it is on arrays."""
