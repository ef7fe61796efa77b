"""A loopback server that plays a service, records requests and misbehaves on demand."""

import json
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "s3cret-t0ken"
RUSSIAN = "privet, kak dela? ya segodnya ochen' ustal"
ENGLISH = "privet hedges are the best thing that you can plant in the garden"


@dataclass
class Entry:
    """A post as a service holds it. `more` overrides fields of its JSON."""

    id: int
    time: int
    author: int = 1
    text: str = RUSSIAN
    more: dict = field(default_factory=dict)


def entries(count, first_id=1, age=7200, step=60, **fields):
    """Posts from `age` seconds ago backward, `step` seconds apart."""
    newest = int(time.time()) - age
    return [Entry(first_id + n, newest - int(n * step), **fields) for n in range(count)]


@dataclass
class Call:
    path: str
    query: dict
    headers: Message
    line: str
    time: float


@dataclass
class Reply:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False
    """Close the connection halfway through the body."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        query = dict(parse_qsl(url.query) + parse_qsl(form))
        reply = self.server.reply(Call(url.path, query, self.headers, self.path, time.monotonic()))
        body, kind = reply.body, "text/html; charset=utf-8"
        if not isinstance(body, str | bytes):
            body, kind = json.dumps(body), "application/json"
        body = body.encode() if isinstance(body, str) else body
        self.send_response(reply.status)
        headers = {"Content-Type": kind, "Content-Length": len(body)} | reply.headers
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.cut else body)
        self.close_connection = reply.cut

    do_POST = do_CONNECT = do_GET

    def log_message(self, *arguments):
        pass


class Service(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts = []
        self.calls = []
        self.mischief = lambda call: None
        """May return a reply to send in place of the proper one."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up on purpose here."""

    def reply(self, call):
        self.calls.append(call)
        return self.mischief(call) or self.answer(call)

    def answer(self, call):
        return Reply()

    def fail(self, reply, after=0, times=10**9):
        """Send `reply` to the requests that follow the next `after`."""
        first = len(self.calls) + after
        self.mischief = lambda call: reply if first < len(self.calls) <= first + times else None

    def mend(self):
        self.mischief = lambda call: None

    def newest_first(self, word=""):
        return sorted((post for post in self.posts if word in post.text), key=lambda p: -p.time)

    def calls_to(self, ending):
        return [call for call in self.calls if call.path.endswith(ending)]
