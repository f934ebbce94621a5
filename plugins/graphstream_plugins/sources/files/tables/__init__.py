"""From bytes to cells: whatever the user gave becomes a `Table` of labelled columns."""
