import signal
import socket

from auditplatform.local.programs import find_redis
from auditplatform.local.server import Server


class Redis(Server):
    name = "Redis"
    stop_signal = signal.SIGTERM

    def launch(self) -> None:
        listen = ["--port", "0", "--unixsocket", str(self.sockets / "redis.sock"), "--unixsocketperm", "600"]
        # Nothing is saved: the sweep rebuilds the queue from PostgreSQL.
        self.spawn([find_redis(self.home), *listen, "--save", ""], cwd=self.home / "run")

    def answers(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.sockets / "redis.sock")) == 0
