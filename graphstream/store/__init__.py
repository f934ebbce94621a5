"""The SQLite file that keeps a run, saved models, and the migration of earlier formats."""
