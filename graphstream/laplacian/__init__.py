"""Undirected learners: Laplacian-constrained likelihoods."""
