"""What each column is for, and whether the values are prices."""
