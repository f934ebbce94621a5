"""From kernels and raw values to the features that the estimators regress on."""
