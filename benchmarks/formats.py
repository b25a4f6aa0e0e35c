"""Export and import rates and memory through the command line, at a size and at ten times it."""

import argparse
import shutil
import tempfile
from pathlib import Path

from measuring import run_cli

FORMATS = ("coco", "yolo-segment", "voc", "labelme", "lard", "imagefolder")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200)
    small = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as temporary:
        dataset, files, back = (Path(temporary) / name for name in ("set", "files", "back"))
        for rows in (small, 10 * small):
            run_cli("build", "--out", dataset, "--split", f"train={rows}")
            for name in FORMATS:
                out = run_cli("export", name, dataset, "--out", files)
                into = run_cli("import", name, files, "--out", back)
                print(
                    f"{name}, {rows} rows: export {rows / out.wall_s:.0f} rows/s, "
                    f"{out.peak_mb:.0f} MB; import {rows / into.wall_s:.0f} rows/s, "
                    f"{into.peak_mb:.0f} MB",
                    flush=True,
                )
                shutil.rmtree(files)
                shutil.rmtree(back)


if __name__ == "__main__":
    main()
