"""From bytes to cells: whatever the user gave becomes a `Table` of labelled columns.

`inputs` finds and opens what was named. `text`, `pipe` and `workbook` give lines, which `delimited`
cuts into cells, from the `header` down to the table's `ending`. `frames` wraps the tables whose
columns already have types. `cells`, `numbers` and `names` say what a cell or a label reads as.
`options` holds what a user may settle, and `labels` reads small tables on the side.
"""
