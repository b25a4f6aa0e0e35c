"""Serves the page and its data on the loopback interface."""

import json
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from runway_synth.browse.catalogue import Catalogue
from runway_synth.errors import RunwaySynthError
from runway_synth.schema import Encoding, Sample
from runway_synth.store.sheet import annotated

THUMBNAIL_PX = 400
_FILES = {
    "": ("page.html", "text/html"),
    "page.js": ("page.js", "text/javascript"),
    "page.css": ("page.css", "text/css"),
}
_NEEDS = {"mask": "mask", "marking_mask": "markings", "depth": "depth"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, catalogue: Catalogue, *connection: Any) -> None:
        self._catalogue = catalogue
        super().__init__(*connection)

    def _picture(self, number: int, query: dict[str, list[str]]) -> bytes:
        overlays, row = query.get("overlay", []), self._catalogue.rows[number]
        sample = Sample.from_row(
            row, [column for column, need in _NEEDS.items() if need in overlays]
        )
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
            case _:
                raise LookupError(url.path)
        return json.dumps(data).encode(), "application/json"

    def do_GET(self) -> None:
        # Another site could point its own name at this address, and then read the answers.
        if self.headers.get("Host", "").split(":")[0] not in ("127.0.0.1", "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        try:
            body, kind = self._answer()
        except RunwaySynthError as error:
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


def make_server(folder: Path, port: int = 0) -> ThreadingHTTPServer:
    return ThreadingHTTPServer(("127.0.0.1", port), partial(_Handler, Catalogue(folder)))
