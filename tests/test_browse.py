"""The page, in a real browser."""

import http.client
import io
import threading
from contextlib import contextmanager

import numpy as np
import pytest
import stand_ins
from helpers import BUILT, ROOT, stored_rows
from PIL import Image
from playwright.sync_api import expect

import runway_synth
from runway_synth.browse.server import make_server
from runway_synth.labels.columns import from_row
from runway_synth.store.manifest import Manifest
from runway_synth.store.review import Review
from runway_synth.store.shards import StoredRows, write_shard

CAPTION = "<img src=x onerror=\"document.title='ran'\"> & <b>bold</b>"
expect.set_options(timeout=20_000)


@contextmanager
def serving(folder, **options):
    with make_server(folder, **options) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def url(dataset):
    with serving(dataset) as address:
        yield address


@pytest.fixture
def ids(dataset):
    return [row["id"] for row in stored_rows(dataset)]


@pytest.fixture
def long_url(dataset):
    """Serves 104 rows in `train`, the first with markup in its caption, and 6 in `test`."""
    manifest, rows = Manifest.of(dataset), stored_rows(dataset)
    shards = manifest.select()["train"].shards
    copies = [row | {"id": f"copy-{n}"} for n, row in enumerate(rows[:20] * 4)]
    first = [rows[0] | {"caption": CAPTION}, *rows[1:6], *copies]
    shards[0] = write_shard(first, dataset / shards[0].path, shards[0].path)
    (dataset / "manifest.json").write_bytes(manifest.to_bytes())
    with serving(dataset) as address:
        yield address


def expect_open(page, row_id):
    expect(page.locator("#row[aria-busy=false] dt:text-is('id') + dd")).to_have_text(row_id)


def verdicts(dataset, count):
    return Review(dataset).decisions(
        StoredRows(dataset, Manifest.of(dataset).select()["train"].shards)
    )[:count]


def count_of(page, value):
    return page.locator(f"#filters label:has([value='{value}']) small")


def test_filters_order_and_search_find_rows_and_live_in_the_address(long_url, dataset, page):
    rows, tiles = stored_rows(dataset) + stored_rows(dataset, "test"), page.locator("#grid button")
    page.goto(long_url)
    expect(page.get_by_role("status")).to_have_text("110 rows")
    expect(tiles.first.locator("small")).to_have_text(CAPTION)
    page.get_by_label("distance_m from").fill("500")
    page.get_by_label("Order").select_option("-distance_m")
    page.check("[name=class][value=aiming]")
    wanted = [r for r in rows if r["distance_m"] >= 500 and 2 in r["objects"]["category"]]
    farthest = max(wanted, key=lambda row: row["distance_m"])["id"]
    for _ in range(2):
        expect(page.get_by_role("status")).to_have_text(f"{len(wanted)} of 110 rows")
        expect(count_of(page, "aiming")).to_have_text(str(len(wanted)))
        expect(count_of(page, "undecided")).to_have_text(str(len(wanted)))
        expect(tiles.first).to_contain_text(farthest)
        page.reload()
    tiles.first.click()
    expect_open(page, farthest)
    page.reload()
    expect_open(page, farthest)
    assert (
        page.locator("dt").first.inner_text() == "id"
        and "unknown" not in page.locator("dd").all_inner_texts()
    )
    page.go_back()
    expect(page.locator("#row")).to_be_hidden()
    page.goto(long_url)
    page.get_by_label("Search ids").fill(" COPY-7")
    page.keyboard.press("Enter")
    expect(tiles).to_have_count(11)
    assert page.title() == "runway-synth"


def test_a_narrow_window_and_a_keyboard_are_enough(long_url, page):
    page.set_viewport_size({"width": 800, "height": 600})
    page.goto(f"{long_url}?page=2")
    tiles = page.locator("#grid button")
    expect(tiles).to_have_count(48)
    for key in ("Tab", "Enter", *["ArrowDown"] * 9, "Enter"):
        page.keyboard.press(key)
    expect_open(page, "copy-60")
    assert page.locator("#stage image").bounding_box()["width"] > 700
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("r")
    expect_open(page, "copy-61")
    page.keyboard.press("Escape")
    expect(tiles.nth(19)).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 1000
    page.evaluate(
        "scrollBy(0, document.querySelector('#grid "
        "[data-review=reject]').getBoundingClientRect().top)"
    )
    assert page.evaluate("!!document.elementFromPoint(300, 15).closest('header')")


def test_zoom_reaches_the_pixel_and_marks_stay_thin(url, dataset, page):
    row = next(
        r for r in stored_rows(dataset) if r["runways"] and all(r["runways"][0]["corners_visible"])
    )
    page.goto(f"{url}?open=approach/{row['id']}&show=boxes,corners")
    expect_open(page, row["id"])
    ring, image = page.locator("#stage .corners circle").first, page.locator("#stage image")
    assert page.locator("#stage .boxes rect").count() == len(row["objects"]["bbox"])
    expect(page.locator("#stage text").first).to_have_text("runway")
    expect(page.locator("#legend")).to_contain_text("near-left")
    shown = page.request.get(url + image.get_attribute("href").removeprefix(url)).body()
    assert np.array_equal(Image.open(io.BytesIO(shown)), from_row(row).image)

    def ring_in_picture():
        circle, frame = ring.bounding_box(), image.bounding_box()
        middle = np.array([circle["x"] + circle["width"] / 2, circle["y"] + circle["height"] / 2])
        return middle, (middle - (frame["x"], frame["y"])) * 256 / frame["width"], circle["width"]

    page.mouse.move(*ring_in_picture()[0])
    for _ in range(4):
        page.mouse.wheel(0, -200)
    page.wait_for_function("() => document.querySelector('#stage svg').viewBox.baseVal.width < 17")
    before, _, _ = ring_in_picture()
    page.mouse.move(*before)
    page.mouse.down()
    page.mouse.move(*before + 30)
    page.mouse.up()
    after, corner, width = ring_in_picture()
    assert after - before == pytest.approx([30, 30], abs=1) and width < 9
    assert corner == pytest.approx(row["runways"][0]["corners"][0], abs=0.05)
    page.check("#row [value=mask]")
    expect(page.locator("#legend")).to_contain_text("taxiway")
    assert page.evaluate("document.querySelector('#stage svg').viewBox.baseVal.width") < 17


def test_undo_takes_back_the_last_verdict_and_review_skips_decided_rows(url, dataset, ids, page):
    page.goto(f"{url}?open=approach/{ids[2]}")
    expect_open(page, ids[2])
    for key in ("Control+a", "Alt+r", "Meta+a", "a"):
        page.keyboard.press(key)
    expect_open(page, ids[3])
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Review").click()
    for number, key in ((0, "a"), (1, "r")):
        expect_open(page, ids[number])
        page.keyboard.press(key)
    expect_open(page, ids[3])
    page.keyboard.press("u")
    expect_open(page, ids[1])
    expect(count_of(page, "reject")).to_have_text("0")
    assert verdicts(dataset, 4) == ["accept", None, "accept", None]


def test_no_key_judges_a_picture_that_has_not_appeared(url, dataset, ids, page):
    page.route("**/picture?overlay=mask", lambda route: None)
    page.goto(f"{url}?open=approach/{ids[0]}")
    expect(page.locator("#row")).to_be_visible()
    page.keyboard.press("r")
    page.unroute_all()  # Which lets it through.
    expect_open(page, ids[0])
    page.get_by_role("button", name="Accept").dblclick(delay=250)
    expect_open(page, ids[1])
    assert verdicts(dataset, 2) == ["accept", None]


def test_a_failed_save_names_its_cause_and_the_keys_go_on(url, dataset, ids, page):
    page.goto(f"{url}?open=approach/{ids[0]}")
    expect_open(page, ids[0])
    (dataset / "review.jsonl").symlink_to(dataset / "absent" / "review.jsonl")
    page.keyboard.press("r")
    expect(page.locator("#row [role=alert]")).to_contain_text("Not saved: [Errno 2] No such file")
    (dataset / "review.jsonl").unlink()
    page.keyboard.press("r")
    expect_open(page, ids[1])
    assert verdicts(dataset, 2) == ["reject", None]


def test_an_open_tab_keeps_its_row_through_builds(url, dataset, page):
    row = stored_rows(dataset, "test")[0]
    page.route("**/version", lambda route: route.abort())  # It has not noticed yet.
    page.goto(f"{url}?open=approach/{row['id']}")
    expect_open(page, row["id"])
    runway_synth.build(out=dataset, splits={"train": 30}, workers=1, **BUILT)
    page.keyboard.press("r")
    expect_open(page, "approach-0-test-0000001")
    test = StoredRows(dataset, Manifest.of(dataset).select()["test"].shards)
    assert Review(dataset).decisions(test)[:2] == ["reject", None] and not any(
        verdicts(dataset, 30)
    )
    runway_synth.build(out=dataset, splits={"test": 3}, size=(64, 48), overwrite=True)
    page.keyboard.press("r")
    expect(page.locator("#row [role=alert]")).to_contain_text(
        "Not saved: That row has been rebuilt"
    )
    page.goto(f"{url}?split=test")
    expect(page.locator("#grid svg[viewBox='0 0 64 48']")).to_have_count(3)
    page.unroute_all()
    runway_synth.build(out=dataset, splits={"test": 2}, size=(96, 48), overwrite=True)
    expect(page.locator("#grid svg[viewBox='0 0 96 48']")).to_have_count(2)


def test_a_landing_plays_and_its_sweep_shows_side_by_side_with_predictions(out, tmp_path, page):
    settings = {
        "sequence": {"frames": 4, "duration_s": 1, "start_m": 500},
        "sweep": {"weather": ["clear", "snow"]},
    }
    runway_synth.build(
        "sequences", out, splits={"train": 8}, size=(128, 72), overrides=settings, workers=1
    )
    runway_synth.predict(stand_ins.exact, out, tmp_path / "predicted")
    names = [row["id"] for row in stored_rows(out)]
    with serving(out, predictions=str(tmp_path / "predicted")) as url:
        page.goto(f"{url}?open=sequences/{names[4]}")
        expect_open(page, names[4])
        expect(page.locator("#stage .predicted text")).to_have_text("runway 1.00")
        page.get_by_role("button", name="Play").click()
        expect_open(page, names[7])
        page.get_by_role("button", name="Side by side").click()
        expect(page.locator("#stage button")).to_contain_text([names[3], names[7]])


@pytest.mark.parametrize("name", ["format_1", "format_2", "format_3"])
def test_every_stored_format_can_be_browsed(name, page):
    with serving(ROOT / "tests/fixtures" / name) as url:
        page.goto(url)
        page.locator("#grid button:has(svg)").first.click()
        expect(page.locator("#row[aria-busy=false] dd").first).not_to_be_empty()
        expect(page.locator("#row [role=alert]")).to_be_empty()


@pytest.mark.parametrize(
    ("path", "host", "status"),
    [
        ("/rows", "localhost", 200),
        ("/rows", "elsewhere.example", 403),
        ("/../manifest.json", "localhost", 404),
        ("/server.py", "localhost", 404),
        ("/rows/0/picture", "localhost", 410),
    ],
)
def test_it_serves_only_its_own_page_to_this_machine(path, host, status, url):
    connection = http.client.HTTPConnection(url.split("/")[2])
    connection.request("GET", path, headers={"Host": host})
    assert connection.getresponse().status == status


def test_decisions_outlast_the_server_and_a_stage_applies_them(dataset, ids, page, out):
    with serving(dataset) as url:
        page.goto(url)
        page.get_by_role("button", name="Review").click()
        for number, key in enumerate("ara"):
            expect_open(page, ids[number])
            page.keyboard.press(key)
        expect_open(page, ids[3])
        assert page.request.post(f"{url}rows/5", form={"review": "reject"}).status == 403
    with (dataset / "review.jsonl").open("a") as file:
        file.write('\n{"id": "cut sho')
    with serving(dataset) as url:
        page.goto(url)
        expect(count_of(page, "accept")).to_have_text("2")
        Review(dataset).decide(stored_rows(dataset)[3], "reject")  # By another server.
        page.get_by_role("button", name="Review").click()
        expect_open(page, ids[4])

    for rule, wanted in (("accepted", ids[:3:2]), ("unrejected", ids[:3:2] + ids[4:])):
        settings = {"source.path": dataset, "source.review": rule}
        runway_synth.build(out=out, name=rule, splits={"train": 99}, overrides=settings)
        assert [row["id"] for row in stored_rows(out, config=rule)] == wanted
    runway_synth.build(out=dataset, splits={"train": 4}, size=(64, 48), overwrite=True)
    with pytest.raises(runway_synth.RunwaySynthError, match="no row of split 'train' is accepted"):
        runway_synth.build(out=out, overrides={"source.path": dataset, "source.review": "accepted"})


def test_each_rater_rates_blind_with_undo_and_keeps_their_place(dataset, page, src):
    src.mkdir()
    for number in range(3):
        Image.new("RGB", (100, 180), (255, 0, 9 * number)).save(src / f"{number}.jpg", quality=20)
    status, looks = page.get_by_role("status"), set()

    def start(name, progress):
        page.goto(f"{url}rate")
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")
        expect(status).to_have_text(progress)
        expect(page.locator("main")).to_be_visible()

    with serving(dataset, reference=str(src)) as url:
        start("first", "0 of 6 rated")
        for done in range(1, 7):
            data = page.request.get(url + page.locator("img").get_attribute("src")).body()
            picture = Image.open(io.BytesIO(data))
            looks.add((picture.size, str(picture.quantization)))
            assert "reference" not in page.content() and "approach" not in page.content()
            red, green, _ = picture.getpixel((9, 9))
            page.keyboard.press("5" if red - green > 230 else "2")
            expect(status).to_have_text(f"{done} of 6 rated")
        assert [size for size, _ in looks] == [(75, 75)]
        start("second", "0 of 6 rated")
        page.keyboard.press("Control+1")
        page.get_by_role("button", name="3 can't tell").dblclick(delay=250)
        page.keyboard.press("4")
        expect(status).to_have_text("2 of 6 rated")
        page.keyboard.press("u")
        expect(status).to_have_text("1 of 6 rated")
        runway_synth.build(
            out=dataset, name="more", seed=3, splits={"train": 3}, workers=1, **BUILT
        )
        start(" First ", "6 of 9 rated")
    ratings = Review(dataset).ratings_by_source()
    assert sorted(ratings["(reference)"] + ratings["approach"]) == [2, 2, 2, 3, 5, 5, 5]
    assert ratings["(reference)"].count(5) == 3
