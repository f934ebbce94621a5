"""The types that all share: graphs, learners, sources, sinks, kernels and regularizers."""
