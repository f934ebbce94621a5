"""Built-in regularizers."""

import graphstream as gs
from graphstream import Register


@gs.hookimpl
def register_regularizers(register: Register) -> None:
    register("none", f"{__name__}.standard:Unpenalised")
    register("l1", f"{__name__}.standard:L1")
    register("l2", f"{__name__}.standard:L2")
    register("elastic_net", f"{__name__}.standard:ElasticNet")
    register("mcp", f"{__name__}.standard:MCP")
    register("group_l1", f"{__name__}.standard:L1")  # saved state takes the first name of a class
