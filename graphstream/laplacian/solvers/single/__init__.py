"""One graph, by projected Newton steps. `solve.solve` is the way in."""
