"""The tracker's graph of a recording, and its leads."""

import graphstream as gs


def graph_of(source, **parameters):
    model = gs.KernelSVARM(**parameters)
    model.learn_many(source)
    return model.graph()


def lagged(graph):
    edges = graph.edges().query("lag > 0")
    return set(zip(edges.source, edges.target, strict=True))
