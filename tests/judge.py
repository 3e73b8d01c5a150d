"""A stand-in for the judges, on this machine. It pages and fails as they do."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

START = 1_772_000_000


def codeforces_submission(number, handle, problem="1A", verdict="OK", kind="PRACTICE", at=None):
    contest = int(problem[:-1])
    return {
        "id": number,
        "creationTimeSeconds": at or START + number,
        "problem": {"contestId": contest, "index": problem[-1], "name": problem, "tags": ["math"]},
        "author": {"contestId": contest, "members": [{"handle": handle}], "participantType": kind},
        "verdict": verdict,
    }


class Judge(ThreadingHTTPServer):
    """`replies` maps a path's end to a function of the query, giving a body or (status, body)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.histories, self.problems, self.contests = [], {}, [], []
        self.replies = {
            "user.status": self._history,
            "problemset.problems": lambda query: ok({"problems": self.problems}),
            "contest.list": lambda query: ok(self.contests),
        }
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def _history(self, query):
        if (sent := self.histories.get(query["handle"])) is None:
            comment = f"handle: User with handle {query['handle']} not found"
            return 400, {"status": "FAILED", "comment": comment}
        return ok(sent[::-1][int(query["from"]) - 1 :][: int(query["count"])])


def ok(result):
    return {"status": "OK", "result": result}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        self.server.calls.append(
            {"path": url.path, "at": time.monotonic(), **query, **self.headers}
        )
        found = (reply for end, reply in self.server.replies.items() if url.path.endswith(end))
        reply = next(found, lambda query: (404, {"error": "none"}))(query)
        status, body = reply if isinstance(reply, tuple) else (200, reply)
        self.send_response(status)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *arguments):
        pass
