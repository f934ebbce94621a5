"""The types that every part shares: graphs, learners, sources, sinks, kernels and regularizers."""
