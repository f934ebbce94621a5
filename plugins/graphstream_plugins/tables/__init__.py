"""From bytes to cells: whatever the user gave becomes a `Table` of labelled columns.

`inputs` finds and opens what was named. `text` and `workbook` give lines, which `delimited` cuts
into cells under the `header`. `frames` wraps the tables whose columns already have types. `cells`,
`numbers` and `names` say what a cell or a label reads as.
"""
