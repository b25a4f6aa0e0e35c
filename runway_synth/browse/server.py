"""Serves the page and its data on the loopback interface."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from runway_synth.browse.catalogue import Catalogue
from runway_synth.browse.rating import Trial
from runway_synth.errors import RunwaySynthError
from runway_synth.formats.collection import ImageSet, open_image_set
from runway_synth.labels.columns import from_row
from runway_synth.labels.drawing import annotated
from runway_synth.labels.encoding import Encoding
from runway_synth.store.manifest import Manifest
from runway_synth.store.review import Review

THUMBNAIL_PX = 400
MAX_POST_BYTES = 200
_FILES = {
    "": ("page.html", "text/html"),
    "rate": ("rate.html", "text/html"),
    **{name: (name, "text/javascript") for name in ("page.js", "rate.js", "ask.js")},
    "page.css": ("page.css", "text/css"),
}
_NEEDS = {"mask": "mask", "marking_mask": "markings", "depth": "depth"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, catalogue: Catalogue, trial: Trial, *connection: Any) -> None:
        self._catalogue = catalogue
        self._trial = trial
        super().__init__(*connection)

    def _picture(self, number: int, query: dict[str, list[str]]) -> bytes:
        overlays, row = query.get("overlay", []), self._catalogue.rows[number]
        sample = from_row(row, [column for column, need in _NEEDS.items() if need in overlays])
        width_px = max(sample.size_wh[0], 960) if "full" in query else THUMBNAIL_PX
        return Encoding().image(annotated(sample, width_px, overlays))

    def _answer(self) -> tuple[bytes, str]:
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        match url.path.strip("/").split("/"):
            case [name] if name in _FILES:
                file, kind = _FILES[name]
                return Path(__file__).with_name(file).read_bytes(), f"{kind}; charset=utf-8"
            case ["rows"]:
                data = self._catalogue.search(query, int(query.get("page", ["1"])[0]))
            case ["rows", number]:
                data = self._catalogue.details(int(number))
            case ["rows", number, "picture"]:
                return self._picture(int(number), query), "image/jpeg"
            case ["undecided"]:
                data = self._catalogue.first_undecided(query)
            case ["trial"]:
                data = self._trial.state()
            case ["trial", place]:
                return self._trial.picture(int(place)), "image/jpeg"
            case _:
                raise LookupError(url.path)
        return json.dumps(data).encode(), "application/json"

    def _record(self) -> tuple[bytes, str]:
        size_bytes = int(self.headers.get("Content-Length", 0))
        if not 0 < size_bytes <= MAX_POST_BYTES:
            raise ValueError(size_bytes)
        match self.path.strip("/").split("/"), json.loads(self.rfile.read(size_bytes)):
            case ["rows", number], {"review": verdict}:
                self._catalogue.decide(int(number), verdict)
                return b"{}", "application/json"
            case ["trial", place], {"rating": rating}:
                self._trial.rate(int(place), rating)
                return json.dumps(self._trial.state()).encode(), "application/json"
        raise LookupError(self.path)

    def do_POST(self) -> None:
        # Another site's page can't send JSON without asking first, and asking is never answered.
        if self.headers.get("Content-Type") != "application/json":
            return self.send_error(HTTPStatus.FORBIDDEN)
        self._respond(self._record)

    def do_GET(self) -> None:
        self._respond(self._answer)

    def _respond(self, answer: Callable[[], tuple[bytes, str]]) -> None:
        # Another site could point its own name at this address, and then read the answers.
        if self.headers.get("Host", "").split(":")[0] not in ("127.0.0.1", "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        try:
            body, kind = answer()
        except (RunwaySynthError, OSError) as error:
            return self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, explain=str(error))
        except (LookupError, ValueError):
            return self.send_error(HTTPStatus.NOT_FOUND)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", "default-src 'self'; img-src 'self' data:")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # The page drops pictures that it no longer needs.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def make_server(folder: Path, port: int = 0, reference: str | None = None) -> ThreadingHTTPServer:
    """`reference` names real pictures to mix into the realism trial."""
    review = Review(folder)
    catalogue = Catalogue(folder, review)
    sources = {
        name: ImageSet(folder, name, splits) for name, splits in Manifest.of(folder).configs.items()
    }
    if reference:
        sources["(reference)"] = open_image_set(reference)
    return ThreadingHTTPServer(
        ("127.0.0.1", port), partial(_Handler, catalogue, Trial(sources, review))
    )
