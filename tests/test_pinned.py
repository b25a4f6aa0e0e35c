"""Rows stay as they are, unless the generator number says otherwise. See pinned.py."""

import json

import numpy as np
import pytest
from pinned import CASES, PINS, rows_of

from runway_synth._version import GENERATOR

ADVICE = "rows changed: if that is meant, raise GENERATOR and run `python tests/pinned.py`"


def leaves(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {p: leaf for key, item in items for p, leaf in leaves(item, f"{path}/{key}").items()}
    return {path: value}


@pytest.mark.parametrize("case", CASES)
def test_rows_are_as_pinned(case):
    pins = np.load(PINS)
    for number, row in enumerate(rows_of(case)):
        image, masks, labels = (pins[f"{case}/{number}/{part}"] for part in row)
        # Other processors round differently, and in a compressed picture that can spread.
        assert np.abs(row["image"].astype(int) - image).mean() < 0.5, ADVICE
        assert np.array_equal(row["masks"], masks), ADVICE
        expected = {
            path: pytest.approx(leaf, rel=1e-7, abs=1e-6) if isinstance(leaf, float) else leaf
            for path, leaf in leaves(json.loads(str(labels))).items()
        }
        assert leaves(json.loads(row["labels"])) == expected, ADVICE


def test_the_pins_are_of_this_generator():
    assert str(np.load(PINS)["generator"]) == GENERATOR, "run `python tests/pinned.py`"
