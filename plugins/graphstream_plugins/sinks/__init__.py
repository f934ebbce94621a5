"""Built-in sinks."""

import graphstream as gs
from graphstream import Register


@gs.hookimpl
def register_sinks(register: Register) -> None:
    register("csv", "graphstream_plugins.sinks.csv:CsvSink")
    register("parquet", "graphstream_plugins.sinks.parquet:ParquetSink")
    register("jsonl", "graphstream_plugins.sinks.jsonl:JsonLinesSink")
    register("graphml", "graphstream_plugins.sinks.networks:GraphmlSink")
    register("gexf", "graphstream_plugins.sinks.networks:GexfSink")
    register("html", "graphstream_plugins.sinks.pictures:ReportSink")
    register("png", "graphstream_plugins.sinks.pictures:FigureSink")
    register("svg", "graphstream_plugins.sinks.pictures:FigureSink")
