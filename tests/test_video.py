"""Video clips."""

import av
import datasets
import numpy as np
import pytest
from helpers import visible_files
from sources import imported, write

import runway_synth
from runway_synth import RunwaySynthError


def clip(path, levels):
    """Ten frames a second, each of one grey level."""
    path.parent.mkdir(exist_ok=True)
    with av.open(path, "w") as container:
        video = container.add_stream("libx264", 10, width=64, height=48, options={"qp": "0"})
        for level in levels:
            container.mux(
                video.encode(
                    av.VideoFrame.from_ndarray(np.full((48, 64, 3), level, np.uint8), "rgb24")
                )
            )
        container.mux(video.encode())
    return path


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_video_is_trimmed_thinned_stamped_and_appended(src, out):
    first = clip(src / "landing.mp4", [5 * n for n in range(30)] + [200] * 20)
    rows = imported("video", first, out, start_s=1, end_s=4.5, weather="Fog", lighting="dusk")
    assert [row.columns["time_s"] for row in rows] == [1, 1.5, 2, 2.5, 3]
    assert [row.image.mean() for row in rows] == pytest.approx([50, 75, 100, 125, 200], abs=2)
    assert {(row.columns["weather"], row.columns["lighting"], row.objects) for row in rows} == {
        ("fog", "dusk", None)
    }
    shards = {name: data for name, data in visible_files(out).items() if name.endswith(".parquet")}
    second = clip(src / "a/landing.mp4", [3 + 7 * n for n in range(10)])
    assert len(imported("video", second, out)) == len(imported("video", second, out)) == 7
    assert shards.items() <= visible_files(out).items()
    imported("video", clip(src / "c.mp4", [9, 90]), out, split={"train": 1, "test": 1})
    assert datasets.load_dataset(str(out)).num_rows == {"train": 7, "test": 1}
    with pytest.raises(RunwaySynthError, match="would be in both"):
        imported("video", first, out, split="test")


def test_a_playlist_is_not_followed(src, out):
    clip(src / "secret.mp4", [9, 90])
    with pytest.raises(RunwaySynthError, match="can't be read as video"):
        runway_synth.import_dataset(
            "video", write(src / "list.mp4", "ffconcat version 1.0\nfile secret.mp4\n"), out
        )


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_overwriting_redoes_one_clip_and_keeps_the_others(src, out):
    clips = [clip(src / f"{n}.mp4", [n + 9 * step for step in range(10)]) for n in (10, 60, 110)]
    imported("video", src, out)
    rows = imported("video", clips[1], out, weather="rain", overwrite=True)
    assert [(row.provenance["stages"][0]["clip"], row.columns["weather"]) for row in rows] == [
        *[("10.mp4", None)] * 2, *[("110.mp4", None)] * 2, *[("60.mp4", "rain")] * 2,
    ]  # fmt: skip
    imported("video", clips[0], out, split="test", overwrite=True)
    assert datasets.load_dataset(str(out)).num_rows == {"train": 4, "test": 2}


@pytest.mark.parametrize(("transfer", "white", "grey"), [(18, 0.75, 118), (16, 0.58, 100)])
def test_hdr_video_becomes_srgb(transfer, white, grey, src, out):
    """BT.2408 puts white at these levels, and a grey card (18%, or 26 of 203 nits) at 38%."""
    codes = np.full((48, 64, 3), 0.38 * 65535, np.uint16)
    codes[:, 32:] = white * 65535
    with av.open(write(src / "hdr.mkv", b""), "w") as container:
        video = container.add_stream("ffv1", 10, width=64, height=48, pix_fmt="gbrp10le")
        video.codec_context.color_trc, video.codec_context.color_primaries = transfer, 9
        picture = av.VideoFrame.from_ndarray(codes, "rgb48le")
        picture.color_trc, picture.color_primaries = transfer, 9
        container.mux(video.encode(picture) + video.encode())
    (row,) = imported("video", src, out)
    assert row.image[9, 9] == pytest.approx([grey] * 3, abs=3) and row.image[9, 50].min() > 245
