"""What the names of a source's folders and files say: a split, a mask, a clip, or nothing."""

import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from runway_synth.core.splits import ROLES, Role, words_of

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
MASK_FOLDERS = {
    *("masks", "mask", "segmentationclass", "segmentation", "segmentations", "seg", "gt"),
    *("labels", "label", "annotations", "annotation", "ann", "ann_dir"),
}
_MASK_ENDING = re.compile(r"[._ -](mask|seg|gt|label)$", re.IGNORECASE)
# Words that tools put in the names of the folders and files that they always make.
_TOOL_WORDS = {
    *("images", "image", "img", "imgs", "jpeg", "jpg", "png", "jpegimages", "frames", "frame"),
    *("photos", "pictures", "pics", "rgb", "raw", "data", "dataset", "datasets", "ds", "dir"),
    *("default", "export", "obj", "all", "set", "sets", "split", "list", "files", "ids", "main"),
    *(
        "voc",
        "vocdevkit",
        "coco",
        "yolo",
        "instances",
        "person",
        "keypoints",
        "xml",
        "xmls",
        "json",
    ),
    *("txt", "dcim", *MASK_FOLDERS),
}
# VOC2007, val2014, ds0, train2 and a camera's 100CANON; not clip_03.
_TOOL_NUMBER = re.compile(
    r"(19|20)\d\d$|(?<=^ds)\d+$|(?<=[a-z])\d$|^\d{3}[a-z_]{5}$", re.IGNORECASE
)


@lru_cache(maxsize=4096)
def _own_words(name: str) -> tuple[str, ...]:
    """The words of a name that its owner chose, and not a tool."""
    plain = [word for word in words_of(_TOOL_NUMBER.sub("", name)) if word not in _TOOL_WORDS]
    is_tools = all(word in ROLES for word in plain) and not name.isdecimal()
    is_frame = re.fullmatch(r"(images?|img|frames?)\d", name, re.IGNORECASE)
    return tuple(plain if is_tools and not is_frame else words_of(name))


def is_generic(name: str) -> bool:
    """Whether a name is a tool's or a split's, so that it tells nothing about what is inside."""
    return all(word in ROLES for word in _own_words(name))


def split_named_by(name: str, siblings: Collection[str] = ()) -> Role | None:
    """The split that a folder stands for.

    A word inside a longer name counts only beside a counterpart, as `set_b_train` by `set_b_test`.
    """
    words = _own_words(name)
    roles = {ROLES[word] for word in words if word in ROLES}
    if len(roles) != 1:
        return None
    role, rest = roles.pop(), [word for word in words if word not in ROLES]
    counterparts = (
        other
        for other in map(_own_words, siblings)
        if [word for word in other if word not in ROLES] == rest
        and any(ROLES.get(word, role) is not role for word in other)
    )
    return role if not rest or any(counterparts) else None


def split_ending(stem: str) -> Role | None:
    """The split that the name of a label file ends with, as in `runways_val2014.coco`."""
    words = [word for word in words_of(stem) if word not in _TOOL_WORDS]
    if len(words) > 1 and re.fullmatch(r"(19|20)\d\d", words[-1]):
        words.pop()
    return ROLES.get(words[-1]) if words else None


def split_mentioned(path: str | Path) -> Role | None:
    """For datasets known to name their splits so: the last such word, as in LARD_train_VABB."""
    return next((ROLES[word] for word in reversed(words_of(str(path))) if word in ROLES), None)


def is_mask_folder(name: str) -> bool:
    return name.lower() in MASK_FOLDERS or (is_generic(name) and "masks" in words_of(name))


def picture_of_mask(relative: Path) -> str | None:
    """The stem of the picture that a file is the mask of, if its name or folder says that it is."""
    if relative.suffix.lower() not in IMAGE_SUFFIXES:
        return None
    stem = _MASK_ENDING.sub("", relative.stem)
    in_folder = any(is_mask_folder(part) for part in relative.parts[:-1])
    return stem if in_folder or stem != relative.stem else None
