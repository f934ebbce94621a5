"""Directed learners: structural vector autoregressive models with kernels.

`tracker`, `gradient` and `batch` are three estimators, and none imports another. They share
`features`, `constraints` and `norms`. Equation numbers are those of Y. Shen and G. B. Giannakis,
"Online identification of directional graph topologies capturing dynamic and nonlinear
dependencies", 2018.
"""
