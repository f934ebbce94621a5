"""The sections of benchmarks/speed.py that span the whole product."""
