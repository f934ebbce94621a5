"""The built-in plugins: all that a third party could have written, on public names only."""
