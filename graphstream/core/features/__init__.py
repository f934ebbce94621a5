"""What makes any learner's features safe for the next step of a pipeline."""
