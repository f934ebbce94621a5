"""From cells to times, and what their spacing says.

`parser` decides how a table writes its times, with `notation` for those that are numbers, and
`stamps` parses the text. `spacing` finds the rate of a signal, and `days` the dates of daily bars.
"""
