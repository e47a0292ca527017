"""A cluster on loopback, each of whose tasks is a daemon or a stock server.

with Cluster(chief=[STOCK], ps=[OURS, OURS]) as cluster:
    session = tf.compat.v1.Session(cluster.target("chief"))
"""

from contextlib import ExitStack
from typing import Any, Self

from tests.harness.daemon import SIMULATED_GPU, Daemon
from tests.harness.stock_server import free_addresses, stock_task

OURS, OURS_WITH_GPU, STOCK = "ours", "ours with a simulated GPU", "stock"


class Cluster:
    """Leaving the `with` block stops every task.

    Attributes:
      spec: The addresses of each job's tasks.
      daemons: Our tasks that are running, by job and number.
    """

    def __init__(self, **kinds: list[str]) -> None:
        addresses = free_addresses(sum(map(len, kinds.values())))
        self.spec = {job: [addresses.pop() for _ in kinds[job]] for job in kinds}
        self.daemons: dict[tuple[str, int], Daemon] = {}
        self._kinds = kinds
        self._processes: dict[tuple[str, int], Any] = {}
        with ExitStack() as self._stack:
            for job, tasks in kinds.items():
                for task in range(len(tasks)):
                    self.start(job, task)
            self._stack = self._stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def target(self, job: str, task: int = 0) -> str:
        return f"grpc://{self.spec[job][task]}"

    def start(self, job: str, task: int) -> None:
        if self._kinds[job][task] == STOCK:
            server = stock_task(self.spec, job, task)
            self._processes[job, task] = self._stack.enter_context(server)
            return
        flags = [f"--cluster={name}={','.join(at)}" for name, at in self.spec.items()]
        gpu = SIMULATED_GPU if self._kinds[job][task] == OURS_WITH_GPU else ()
        daemon = Daemon([*flags, *gpu, "--job", job, "--task", task])
        self.daemons[job, task] = self._stack.enter_context(daemon)
        self._processes[job, task] = daemon.process

    def kill(self, job: str, task: int) -> None:
        self.daemons.pop((job, task), None)
        self._processes[job, task].kill()
        self._processes[job, task].wait()
