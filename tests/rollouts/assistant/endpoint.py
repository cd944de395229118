"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from rollouts.assistant.actions import set_endpoint
from rollouts.assistant.client import Connection
from tests.cast import make_admin, tier


def says(content, **message):
    return 200, json.dumps({"choices": [{"message": {"content": content, **message}}]})


def picks(*pairs, **more):
    return says(json.dumps({"passages": [{"id": id, "quote": quote, **more} for id, quote in pairs], **more}))


def passages_in(body):
    return [json.loads(line) for line in body["messages"][1]["content"].split("\n")[:-2]]


def quoting(text):
    """A model that finds the text wherever it is sent."""
    return lambda body: picks(*[(one["id"], text) for one in passages_in(body) if text in one["text"]])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.received.append((self.path, self.headers, body))
        with suppress(OSError):
            if server.reply == "drip":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Waiting: ")
                while not server.closing.wait(0.02):
                    self.wfile.write(b".")
                return
            status, text = server.reply(body) if callable(server.reply) else server.reply
            self.send_response(status)
            self.send_header("Location", f"{server.address}/elsewhere")
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 16

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}/v1"
        self.received, self.reply, self.closing = [], picks(), threading.Event()

    def connection(self, **settings):
        return Connection(self.address, "small", **settings)

    def allow(self, rank=1, **settings):
        set_endpoint(actor=make_admin(), address=self.address, model="small", highest_tier=tier(rank), **settings)


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
