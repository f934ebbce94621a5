"""Built-in sinks."""

import graphstream as gs
from graphstream.hookspecs import Register


@gs.hookimpl
def register_sinks(register: Register) -> None:
    register("csv", "graphstream_plugins.sinks.csv:CsvSink")
