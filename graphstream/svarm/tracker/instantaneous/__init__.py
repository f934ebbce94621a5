"""Stages 4 and 5: the network at lag 0, from the regression on peers to links and arrows."""
