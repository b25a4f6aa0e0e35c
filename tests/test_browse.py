"""The page, in a real browser."""

import http.client
import shutil
import threading

import pytest
from helpers import stored_rows
from playwright.sync_api import expect, sync_playwright

from runway_synth.browse.server import make_server
from runway_synth.store.manifest import Manifest
from runway_synth.store.shards import write_shard

CAPTION = "<img src=x onerror=\"document.title='ran'\"> & <b>bold</b>"


@pytest.fixture
def server(dataset):
    """Serves 104 rows in `train`, the first with markup in its caption, and 6 in `test`."""
    manifest, rows = Manifest.of(dataset), stored_rows(dataset)
    shards = manifest.select()["train"].shards
    shards[0] = write_shard(
        [rows[0] | {"caption": CAPTION}] + rows[1:6] + rows[:20] * 4,
        dataset / shards[0].path,
        shards[0].path,
    )
    (dataset / "manifest.json").write_bytes(manifest.to_bytes())
    with make_server(dataset) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,), daemon=True).start()
        yield serving
        serving.shutdown()


def test_filters_overlays_pages_and_details(server, dataset):
    browser_path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path).new_page()
        errors = []
        page.on("pageerror", errors.append)
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        tiles = page.locator("#grid button")
        expect(page.get_by_role("status")).to_have_text("110 rows")
        expect(tiles.first.locator("small")).to_have_text(CAPTION)
        page.get_by_role("button", name="Next").click()
        expect(page.locator("#page")).to_have_value("2")
        page.get_by_role("button", name="Next").click()
        expect(tiles).to_have_count(14)

        fog = [
            row
            for row in stored_rows(dataset) + stored_rows(dataset, "test")
            if row["weather"] == "fog"
        ]
        expect(page.locator("label:has([value=fog]) small")).to_have_text(str(len(fog)))
        page.check("[value=fog]")
        expect(tiles).to_have_count(len(fog))
        tiles.first.click()
        expect(page.locator("dt:text-is('id') + dd")).to_have_text(fog[0]["id"])
        pictures = set()
        for overlay in ("mask", "corners", "lines", "depth"):
            with page.expect_response(lambda response: "full=1" in response.url) as loaded:
                page.click(f"#overlays [value={overlay}]")
            pictures.add(loaded.value.body())
        assert len(pictures) == 4
        page.keyboard.press("ArrowRight")
        expect(page.locator("dt:text-is('id') + dd")).to_have_text(fog[1]["id"])
        page.keyboard.press("Escape")
        expect(tiles.first).to_be_visible()
        assert page.title() == "runway-synth" and errors == []


@pytest.mark.parametrize(
    ("path", "host", "status"),
    [
        ("/rows/0", "localhost", 200),
        ("/rows/0", "elsewhere.example", 403),
        ("/../manifest.json", "localhost", 404),
        ("/rows/-1", "localhost", 404),
    ],
)
def test_it_serves_only_its_own_page_to_this_machine(path, host, status, server):
    assert server.server_address[0] == "127.0.0.1"
    connection = http.client.HTTPConnection(*server.server_address)
    connection.request("GET", path, headers={"Host": host})
    assert connection.getresponse().status == status
