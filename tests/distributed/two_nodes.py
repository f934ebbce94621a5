"""A Ray head and a second node, as processes on loopback, until standard input ends.

It prints the addresses to join. `ray start` refuses to add a node that is kept to loopback, so this
uses Ray's own class for test clusters.
"""

import importlib.util
import json
import socket
import sys

import ray
from ray.cluster_utils import Cluster

from graphstream.distributed import containment

LOOPBACK = "127.0.0.1"


def serve_clients(address):
    """The server of ray:// addresses, without its proxy, which probes ports on every interface."""
    from ray.util.client.server.server import serve

    with socket.create_server((LOOPBACK, 0)) as free:
        _, port = free.getsockname()
    ray.init(address=address, log_to_driver=False)
    return serve(LOOPBACK, port), f"ray://{LOOPBACK}:{port}"


def main():
    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(
            num_cpus=1,
            num_gpus=0,
            resources={"TPU": 0},
            node_ip_address=LOOPBACK,
            include_dashboard=False,
        )
    addresses = {"node": cluster.address}
    if importlib.util.find_spec("grpc"):
        _server, addresses["client"] = serve_clients(cluster.address)
    print(json.dumps(addresses), flush=True)
    sys.stdin.read()
    ray.shutdown()
    cluster.shutdown()


if __name__ == "__main__":
    with containment.applied():
        main()
