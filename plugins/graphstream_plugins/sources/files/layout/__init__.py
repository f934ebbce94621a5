"""What each column is for, and whether the values are prices.

`roles` gives out the `columns` in turn: first the time (`time_columns`), then the ticker, and last
the values (`fields`). `meaning` then looks at the numbers themselves.
"""
