"""Built-in regularizers."""

import graphstream as gs
from graphstream.hookspecs import Register


@gs.hookimpl
def register_regularizers(register: Register) -> None:
    register("l1", "graphstream_plugins.regularizers.standard:L1")
    register("l2", "graphstream_plugins.regularizers.standard:L2")
