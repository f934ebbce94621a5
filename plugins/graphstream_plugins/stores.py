"""The built-in reader of stores, behind ``History("run.db")``."""

import graphstream as gs


@gs.hookimpl
def register_stores(register: gs.Register) -> None:
    # It takes any path that no later plugin does, and says so if the file is no store.
    register("sqlite", "graphstream:Snapshots", accepts=lambda path: True)
