"""One SQLite file that keeps a run: its settings, snapshots, latest rows and the learner's state."""
