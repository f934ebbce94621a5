"""Compiling, BLAS, threads and memory: all that works on plain arrays."""
