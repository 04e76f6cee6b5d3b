"""A web server on the loopback address that can fail as real ones do."""

import http.server
import threading
from contextlib import contextmanager


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        name = self.path.rpartition("/")[2]
        server.requests.append(self.path)
        content = server.files.get(self.path.lstrip("/"), server.files.get(name))
        if content is None:
            return self.send_error(404)
        self.send_response(200)
        if server.announces_length:
            self.send_header("Content-Length", len(content))
        self.end_headers()
        is_short = name in server.cut or name in server.stalled
        self.wfile.write(content[: len(content) // 4] if is_short else content)
        if name in server.stalled:
            server.has_stalled.set()
            server.closing.wait(20)

    def log_message(self, *args):
        pass


@contextmanager
def serving(files):
    """Serve `files` by path or by name. After a quarter of a file, those in `cut` end and those in `stalled` wait."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.files = dict(files)
        server.cut = server.stalled = ()
        server.announces_length = True
        server.requests = []
        server.has_stalled = threading.Event()
        server.closing = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
