"""A stand-in for the server on loopback, for the faults that the real one cannot be made to have."""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Stub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.batches = []  # Of ids, as they arrived.
        self.asked = []  # The step, and how many rollouts had arrived by then.
        self.paths = []
        self.every = [10]
        self.retry_after = 60
        self.answers = deque(["continue"])  # The last one stays.
        self.fault = lambda path, body: None  # May give a status and a body.
        self.is_answering = threading.Event()
        self.is_answering.set()

    @property
    def ids(self):
        return [each for batch in self.batches for each in batch]

    def answer(self, path, body):
        self.paths.append(path)
        self.is_answering.wait()
        if fault := self.fault(path, body):
            return fault
        if path == "rollouts/":
            self.batches.append([row["id"] for row in body["rollouts"]])
            return 200, {"added": len(body["rollouts"]), "problems": [], "warnings": []}
        if path == "gate/":
            self.asked.append((body["step"], len(self.ids)))
            return 200, {"answer": self.answers.popleft() if len(self.answers) > 1 else self.answers[0]}
        return 200, {"every": self.every}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.answer(self.path.removeprefix("/api/v1/"), json.loads(sent or "null"))
        if status is None:
            return  # Hang up.
        self.send_response(status)
        self.send_header("Location", f"{self.server.url}/elsewhere")
        self.send_header("Retry-After", str(self.server.retry_after))
        self.end_headers()
        self.wfile.write((answer if isinstance(answer, str) else json.dumps(answer)).encode())

    do_GET = do_POST

    def log_message(self, *args):
        pass
