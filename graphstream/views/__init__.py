"""Pictures of a history: the interactive page behind the report and the dashboard, and still figures."""
