"""The page, in a real browser."""

import http.client
import io
import threading
from contextlib import contextmanager

import pytest
from helpers import stored_rows
from PIL import Image
from playwright.sync_api import expect

import runway_synth
from runway_synth.browse.server import make_server
from runway_synth.store.manifest import Manifest
from runway_synth.store.review import Review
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


def test_filters_overlays_pages_and_details(server, dataset, page):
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
    assert page.title() == "runway-synth"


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


@contextmanager
def serving(folder, reference=None):
    with make_server(folder, reference=reference) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_decisions_outlast_the_server_and_a_stage_applies_them(dataset, page, out):
    ids = [row["id"] for row in stored_rows(dataset)]
    shown = page.locator("dt:text-is('id') + dd")
    with serving(dataset) as url:
        page.goto(url)
        page.get_by_role("button", name="Review").click()
        for number, key in enumerate("ara"):
            expect(shown).to_have_text(ids[number])
            page.keyboard.press(key)
        expect(shown).to_have_text(ids[3])
        expect(page.locator("label:has([value=reject]) small")).to_have_text("1")
        assert page.request.post(f"{url}rows/5", form={"review": "reject"}).status == 403
    with (dataset / "review.jsonl").open("a") as file:
        file.write('\n{"id": "cut sho')
    with serving(dataset) as url:
        page.goto(url)
        expect(page.locator("label:has([value=accept]) small")).to_have_text("2")
        page.get_by_role("button", name="Review").click()
        expect(shown).to_have_text(ids[3])
        page.keyboard.press("r")
        expect(shown).to_have_text(ids[4])

    for rule, wanted in (("accepted", ids[:3:2]), ("unrejected", ids[:3:2] + ids[4:])):
        settings = {"source.path": dataset, "source.review": rule}
        runway_synth.build(out=out, name=rule, splits={"train": 99}, overrides=settings)
        assert [row["id"] for row in stored_rows(out, config=rule)] == wanted
    runway_synth.build(out=dataset, splits={"train": 4}, size=(64, 48), overwrite=True)
    with pytest.raises(runway_synth.RunwaySynthError, match="no row of split 'train' is accepted"):
        runway_synth.build(out=out, overrides={"source.path": dataset, "source.review": "accepted"})


def test_the_rating_is_blind_and_resumes(dataset, page, src):
    src.mkdir()
    for number in range(3):
        Image.new("RGB", (50, 90), (255, 0, 9 * number)).save(src / f"{number}.png")
    for first, stop in ((0, 2), (2, 6)):
        with serving(dataset, str(src)) as url:
            page.goto(f"{url}rate")
            for done in range(first, stop):
                expect(page.get_by_role("status")).to_have_text(f"{done} of 6 rated")
                picture = Image.open(io.BytesIO(page.request.get(f"{url}trial/{done}").body()))
                assert (picture.size, picture.format) == ((384, 384), "JPEG")
                assert "reference" not in page.content() and "approach" not in page.content()
                red, green, _ = picture.getpixel((9, 9))
                page.keyboard.press("5" if red - green > 240 else "2")
            expect(page.get_by_role("status")).to_have_text(f"{stop} of 6 rated")
    assert Review(dataset).ratings_by_source() == {"(reference)": [5] * 3, "approach": [2] * 3}
