"""A Ray cluster of two nodes with one core each, on loopback. It runs in a process of its own."""

import secrets
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from detector.system import child
from tests.helpers.support import kill

# Despite its name, the first keeps Ray on loopback on Linux too.
ENVIRONMENT = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
_QUICK_TO_MISS_A_NODE = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 1000}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def two_nodes():
    with tempfile.TemporaryDirectory() as home:  # Short, for the sockets in it.
        # Without this file, a head asks cloud metadata servers where it is, even with usage reporting off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        process = subprocess.Popen(
            child.command(__name__),
            env=child.environment() | ENVIRONMENT | {"HOME": home, "RAY_TMPDIR": home},
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield SimpleNamespace(address=address, kill_one=lambda: print(file=process.stdin, flush=True))
        finally:
            kill(process)


def serve():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "object_store_memory": 80_000_000, "node_ip_address": "127.0.0.1"}
    head = node | {"include_dashboard": False, "_system_config": _QUICK_TO_MISS_A_NODE}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    second = cluster.add_node(**node)
    print(cluster.address, flush=True)
    sys.stdin.readline()
    cluster.remove_node(second, allow_graceful=False)
    sys.stdin.readline()


if __name__ == "__main__":
    serve()
