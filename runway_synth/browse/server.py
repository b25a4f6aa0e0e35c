"""Serves the page and its data on the loopback interface."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from runway_synth.browse.catalogue import Catalogue, GoneError, Query
from runway_synth.browse.library import Library
from runway_synth.browse.showing import LEGEND, details_of, picture_of, shapes_of
from runway_synth.errors import RunwaySynthError

MAX_POST_BYTES = 1000
_PAGES = {"": "page.html", "rate": "rate.html"}
_KINDS = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_FILES = {path.name: path for path in Path(__file__).parent.iterdir() if path.suffix in _KINDS}
Answer = tuple[bytes, str]


def _json(data: Any) -> Answer:
    return json.dumps(data).encode(), "application/json"


def _rater(name: str) -> str:
    """So that someone who types their name again is the same person."""
    return " ".join(name.casefold().split())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, library: Library, lock: threading.Lock, *connection: Any) -> None:
        self._library, self._lock = library, lock
        super().__init__(*connection)

    def _of_row(self, catalogue: Catalogue, key: str, part: str, query: Query) -> Answer:
        number = catalogue.number_of(key)
        if part in ("next", "previous", "undecided"):
            return _json(catalogue.following(number, part, query))
        row = catalogue.rows[number]
        match part:
            case "picture":
                width_px = max(int(query["width"][0]), 1) if "width" in query else None
                return picture_of(row, query.get("overlay", []), width_px)
            case "shapes":
                return _json(shapes_of(row, self._library.predicted_for(row)))
            case "details":
                return _json(
                    catalogue.entry(number) | details_of(row) | catalogue.relatives(number)
                )
        raise LookupError(part)

    def _answer(self) -> Answer:
        url, library = urlsplit(self.path), self._library
        query, catalogue = parse_qs(url.query), library.catalogue
        match url.path.strip("/").split("/"):
            case ["version"]:
                return _json(library.version)
            case ["rows"]:
                extras = {"legend": LEGEND, "predictions": library.has_predictions}
                return _json(catalogue.search(query) | extras | {"version": library.version})
            case ["rows", key, part]:
                return self._of_row(catalogue, key, part, query)
            case ["named"]:
                return _json(catalogue.entry(catalogue.named(query["open"][0])))
            case ["undecided"]:
                return _json(catalogue.following(None, "undecided", query))
            case ["trial"]:
                with self._lock:
                    return _json(library.trial.state(_rater(query["rater"][0])))
            case ["trial", key]:
                return library.trial.picture(key), "image/jpeg"
            case [name]:
                path = _FILES[_PAGES.get(name, name)]
                return path.read_bytes(), f"{_KINDS[path.suffix]}; charset=utf-8"
        raise LookupError(url.path)

    def _record(self) -> Answer:
        size_bytes, library = int(self.headers.get("Content-Length", 0)), self._library
        if not 0 < size_bytes <= MAX_POST_BYTES:
            raise ValueError(size_bytes)
        request = self.path.strip("/").split("/"), json.loads(self.rfile.read(size_bytes))
        with self._lock:
            match request:
                case ["rows", key], {"review": verdict}:
                    library.catalogue.decide(library.catalogue.number_of(key), verdict)
                    return _json({})
                case ["trial", key], {"rating": rating, "rater": str(name)} if _rater(name):
                    library.trial.rate(key, _rater(name), rating)
                    return _json(library.trial.state(_rater(name)))
        raise LookupError(self.path)

    def do_POST(self) -> None:
        # Another site's page can't send JSON without asking first, and asking is never answered.
        if self.headers.get("Content-Type") != "application/json":
            return self.send_error(HTTPStatus.FORBIDDEN)
        self._respond(self._record)

    def do_GET(self) -> None:
        self._respond(self._answer)

    def _respond(self, answer: Callable[[], Answer]) -> None:
        # Another site could point its own name at this address, and then read the answers.
        if self.headers.get("Host", "").split(":")[0] not in ("127.0.0.1", "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        try:
            with self._lock:
                self._library.refresh()
            status, (body, kind) = HTTPStatus.OK, answer()
        except (RunwaySynthError, OSError) as error:
            gone = isinstance(error, GoneError)
            status = HTTPStatus.GONE if gone else HTTPStatus.INTERNAL_SERVER_ERROR
            body, kind = _json({"error": str(error)})
        except (LookupError, ValueError):
            return self.send_error(HTTPStatus.NOT_FOUND)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        # A picture's address names its contents, but for a trial's, whose size may change.
        lasting = status == HTTPStatus.OK and "/picture" in self.path
        self.send_header("Cache-Control", "max-age=3600" if lasting else "no-store")
        self.send_header("Content-Security-Policy", "default-src 'self'; img-src 'self' data:")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # The page drops pictures that it no longer needs.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def make_server(
    folder: Path, port: int = 0, reference: str | None = None, predictions: str | None = None
) -> ThreadingHTTPServer:
    """`reference` names real pictures for the realism trial, and `predictions` a model's rows."""
    handler = partial(_Handler, Library(folder, reference, predictions), threading.Lock())
    return ThreadingHTTPServer(("127.0.0.1", port), handler)
