"""From tables to one stream of final rows: converting, sorting, joining and following.

`reader` turns one table into blocks, with `long` for those that have a column of tickers, and
`checks` refuses what the numbers belie. `align` sorts blocks, `join` puts several tables together,
and `period` cuts them to the start and the end. `final` passes each time on once, and `follow`
notices files that are written anew. `stream` runs all of these.
"""
