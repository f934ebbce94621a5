"""A chain of graphs, by an interior-point method. `solve.solve_chain` is the way in."""
