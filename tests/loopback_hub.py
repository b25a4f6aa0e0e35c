"""As much of the Hub's HTTP interface as publishing to one dataset repo, and loading it, need."""

import base64
import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.blobs, self.private, self.commits = None, {}, None, 0
        self.uploads, self.refuse, self.uploads_allowed = 0, False, None
        self.xet_bytes, self.xet_status, self.history = 0, 200, []

    @property
    def revision(self):
        return hashlib.sha1(repr((self.commits, self.files)).encode()).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _send(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def _entries(self):
        files = self.server.files
        folders = {path[:n] for path in files for n, letter in enumerate(path) if letter == "/"}
        return [{"type": "directory", "path": path, "oid": "0"} for path in sorted(folders)] + [
            {"type": "file", "path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            | (
                {
                    "lfs": {
                        "oid": hashlib.sha256(data).hexdigest(),
                        "size": len(data),
                        "pointerSize": 1,
                    }
                }
                if path.endswith(".parquet")
                else {}
            )
            for path, data in files.items()
        ]

    def do_GET(self):
        hub, url = self.server, urlsplit(self.path)
        parts = unquote(url.path).strip("/").split("/")
        if "xet-write-token" in parts:
            token = {"casUrl": f"{hub.url}/cas", "accessToken": "xet", "exp": 2**32}
            headers = {"X_Xet_Cas_Url": token["casUrl"], "X_Xet_Access_Token": "xet"}
            return self._send(token, X_Xet_Token_Expiration=token["exp"], **headers)
        if parts[0] == "cas":  # It has no chunk yet.
            return self._send({}, 404)
        if hub.files is None:
            return self._send({}, 404, X_Error_Code="RepoNotFound")
        if parts[3:4] == ["resolve"]:
            if (data := hub.files.get("/".join(parts[5:]))) is None:
                return self._send({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=hub.revision)
            headers = {"ETag": hashlib.sha1(data).hexdigest(), "X_Repo_Commit": hub.revision}
            if span := self.headers.get("Range"):
                start, end = span.removeprefix("bytes=").split("-")
                return self._send(data[int(start) : int(end or len(data)) + 1], 206, **headers)
            return self._send(data, **headers)
        if parts[4:5] == ["tree"]:
            prefix = "".join(f"{part}/" for part in parts[6:])
            below = [entry for entry in self._entries() if entry["path"].startswith(prefix)]
            deep = "recursive=true" in url.query.lower()
            if prefix and not below:
                return self._send({}, 404, X_Error_Code="EntryNotFound")
            return self._send(
                [entry for entry in below if deep or "/" not in entry["path"][len(prefix) :]]
            )
        return self._send({"id": "/".join(parts[2:4]), "sha": hub.revision, "private": hub.private})

    do_HEAD = do_GET

    def do_PUT(self):
        hub, data = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/settings"):
            settings = json.loads(data)
            hub.private = settings.get("private", settings.get("visibility") == "private")
        elif hub.uploads_allowed is not None and hub.uploads >= hub.uploads_allowed:
            return self.connection.close()
        else:
            hub.blobs[hashlib.sha256(data).hexdigest()] = data
            hub.uploads += 1
        return self._send({})

    def do_POST(self):
        hub, data = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.startswith("/cas/"):
            hub.xet_bytes += len(data)
            return self._send({"was_inserted": True, "type": "result", "result": 1}, hub.xet_status)
        if hub.refuse:
            return self._send({"error": "no rights"}, 403)
        if "/commit/" in self.path:
            return self._commit(list(map(json.loads, data.splitlines())))
        if "/paths-info/" in self.path:
            return self._send(
                [
                    entry
                    for entry in self._entries()
                    if f"={entry['path']}&" in unquote(f"{data.decode()}&")
                ]
            )
        request = json.loads(data)
        if self.path.endswith("/repos/create"):
            if hub.files is None:
                hub.files = {}
                hub.private = request.get("private", request.get("visibility") == "private")
            return self._send(
                {"url": f"{hub.url}/datasets/{request['organization']}/{request['name']}"}
            )
        if "/preupload/" in self.path:
            modes = [
                {
                    "path": file["path"],
                    "uploadMode": "lfs" if file["path"].endswith(".parquet") else "regular",
                    "shouldIgnore": False,
                }
                for file in request["files"]
            ]
            return self._send({"files": modes})
        if self.path.endswith("/objects/batch"):
            action = {"actions": {"upload": {"href": f"{hub.url}/blob"}}}
            objects = [
                blob | ({} if blob["oid"] in hub.blobs else action) for blob in request["objects"]
            ]
            return self._send({"transfer": "basic", "objects": objects})
        return self._send({"warnings": [], "errors": []})

    def _commit(self, lines):
        hub = self.server
        if lines[0]["value"].get("parentCommit", hub.revision) != hub.revision:
            return self._send({}, 412)
        for kind, value in ((line["key"], line["value"]) for line in lines[1:]):
            if kind == "deletedFile":
                del hub.files[value["path"]]
            else:
                hub.files[value["path"]] = (
                    hub.blobs.get(
                        value["oid"], value["oid"].encode()
                    )  # Xet's chunks are not joined.
                    if kind == "lfsFile"
                    else base64.b64decode(value["content"])
                )
        hub.commits += 1
        hub.history.append([line["value"]["path"] for line in lines[1:]])
        return self._send(
            {
                "commitUrl": f"{hub.url}/datasets/team/runways/commit/{hub.revision}",
                "commitOid": hub.revision,
            }
        )
