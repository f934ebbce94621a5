"""From one table to blocks of numbers.

`reader` runs the steps. `values` reads the numbers, less the `markers` of missing ones. `long`
spreads a column of tickers, and `numbering` counts the rows where their times cannot tell them
apart. `checks` and `repeats` refuse what the rows belie.
"""
