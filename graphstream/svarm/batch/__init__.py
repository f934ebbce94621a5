"""fit_svarm: the paper's batch estimator."""
