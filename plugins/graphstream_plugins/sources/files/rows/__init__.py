"""From blocks to one stream of final rows: sorting, joining and following.

`align` sorts blocks, `calendars` gives weeks and months one row each, `join` puts several tables
together, and `period` cuts them to the start and the end. `final` passes each time on once, but
none of a mistyped `future`. `follow` notices files that are written anew, and `stragglers` waits
for the last of a folder. `stream` runs all of these.
"""
