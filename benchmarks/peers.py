"""The nearest that other libraries come to each feature: `peers.py FUNCTION ARGUMENT ...`.

Each imports only what it needs, since start-up is timed too.
"""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"


def _read(name: str, folder: Path) -> Any:
    from supervision import DetectionDataset

    images = str(folder / "images/train")
    if name == "coco":
        labels = str(folder / "annotations/instances_train.json")
        return DetectionDataset.from_coco(images, labels, force_masks=True)
    if name == "voc":
        places = (str(folder / part) for part in ("JPEGImages", "Annotations"))
        return DetectionDataset.from_pascal_voc(*places)
    if name == "labelme":
        return DetectionDataset.from_labelme(images, images, force_masks=True)
    labels, names = str(folder / "labels/train"), str(folder / "data.yaml")
    return DetectionDataset.from_yolo(images, labels, names, force_masks=name == "yolo-segment")


def convert(name: str, folder: str, wanted: str, out: str) -> None:
    dataset, images, labels = _read(name, Path(folder)), f"{out}/images", f"{out}/labels"
    if wanted == "coco":
        dataset.as_coco(images, f"{labels}.json")
    elif wanted == "voc":
        dataset.as_pascal_voc(images, labels)
    elif wanted == "labelme":
        dataset.as_labelme(images, labels)
    else:
        dataset.as_yolo(images, labels, f"{out}/data.yaml")


def _to_parquet(rows: Callable[[], Iterator[dict[str, Any]]], out: str) -> None:
    from datasets import Dataset

    dataset = Dataset.from_generator(rows, fingerprint="peer", writer_batch_size=50)
    dataset.to_parquet(f"{out}/rows.parquet")


def _encoded(suffix: str, pixels: Any, *options: int) -> bytes:
    import cv2

    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def store(name: str, folder: str, out: str) -> None:
    """Images, boxes and a mask go into Parquet. Nothing is checked, and no outline is kept."""
    dataset = _read(name, Path(folder))

    def rows() -> Iterator[dict[str, Any]]:
        for path, found in dataset.annotations.items():
            mask = b"" if found.mask is None else _encoded(".png", found.mask.any(0).view("u1"))
            labels = {"boxes": found.xyxy.tolist(), "classes": found.class_id.tolist()}
            yield {"image": Path(path).read_bytes(), "mask": mask} | labels

    _to_parquet(rows, out)


def _augment(folder: str, out: str, transforms: list[Any], references: int = 0) -> None:
    """Images, masks and boxes only."""
    import albumentations
    import cv2
    import numpy as np
    from datasets import load_dataset

    cv2.setNumThreads(1)
    stored = load_dataset(folder, split="train")
    boxes = albumentations.BboxParams("coco", label_fields=["classes"], clip=True)
    pipeline = albumentations.Compose(transforms, boxes, seed=0)
    others = [np.array(image) for image in stored[:references]["image"]]

    def rows() -> Iterator[dict[str, Any]]:
        for row in stored:
            made = pipeline(
                image=np.array(row["image"]),
                masks=np.array([row["mask"], row["marking_mask"]]),
                bboxes=row["objects"]["bbox"],
                classes=row["objects"]["category"],
                fda_metadata=others,
            )
            yield {
                "image": _encoded(".jpg", made["image"], cv2.IMWRITE_JPEG_QUALITY, 90),
                "masks": [_encoded(".png", mask) for mask in made["masks"]],
                "boxes": np.ravel(made["bboxes"]).tolist(),
            }

    _to_parquet(rows, out)


def variants(folder: str, out: str) -> None:
    """With the shares of the `variants` recipe, for the effects that Albumentations has."""
    import albumentations as a

    weather = [a.RandomFog(p=0.2), a.RandomRain(p=0.15), a.RandomSnow(p=0.1)]
    transforms = [
        *(a.HorizontalFlip(), a.Affine((1, 1.35), (-0.15, 0.15), rotate=(-10, 10), p=1)),
        *(a.OneOf(weather, p=0.45), a.RandomSunFlare(p=0.09), a.RandomBrightnessContrast(p=0.5)),
        *(a.GaussianBlur(p=0.3), a.ISONoise(p=0.5), a.Sharpen(p=0.2), a.ImageCompression(p=0.3)),
    ]
    _augment(folder, out, transforms)


def adapt(folder: str, out: str) -> None:
    """Fourier domain adaptation, toward eight references."""
    import albumentations

    _augment(folder, out, [albumentations.FDA(p=1)], references=8)


def score(folder: str, results: str) -> None:
    """Box AP alone, with no interval, breakdown or report."""
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    truth = COCO(f"{folder}/annotations/instances_train.json")
    scores = COCOeval(truth, truth.loadRes(results), "bbox")
    scores.evaluate()
    scores.accumulate()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
