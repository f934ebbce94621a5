"""Tables: files, folders, standard input and DataFrames."""
