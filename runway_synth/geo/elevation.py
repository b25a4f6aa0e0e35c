"""Heights from SRTM tiles and GeoTIFFs, on a square grid around an airport."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from runway_synth.core.types import Array
from runway_synth.errors import RunwaySynthError, require
from runway_synth.geo.airports.survey import HIGHEST_M, LOWEST_M
from runway_synth.geometry.geodesy import FOOT_M, LocalFrame
from runway_synth.geometry.polygons import rasterise
from runway_synth.labels.hiding import values_at

HALF_M, CELL_M, MAX_FILES = 45_000.0, 60.0, 2000
SUFFIXES = (".hgt", ".hgt.zip", ".tif", ".tiff")
MAX_PIXELS, MAX_BLOCK_PIXELS = 1_000_000_000, 200_000_000


def height_files(path: Path) -> list[Path]:
    files = (
        sorted(f for f in path.rglob("*") if f.name.lower().endswith(SUFFIXES))
        if path.is_dir()
        else [path]
    )
    if not (files and files[0].is_file()):
        raise RunwaySynthError(
            f"airport.terrain: {path} is no file, and no folder of {', '.join(SUFFIXES)} files"
        )
    if len(files) > MAX_FILES:
        raise RunwaySynthError(
            f"airport.terrain: {path} holds more than {MAX_FILES:,} tiles; keep those near the "
            "airport"
        )
    return files


def tile_name(latitude_deg: float, longitude_deg: float) -> str:
    north, east = math.floor(latitude_deg), math.floor(longitude_deg)
    return f"{'NS'[north < 0]}{abs(north):02d}{'EW'[east < 0]}{abs(east):03d}"


def _refuse_vast(file: Path, tile: Any, crs: str) -> None:
    """A small file can claim more pixels than could be read in hours."""
    import rasterio.warp

    near = rasterio.warp.transform_bounds(crs, tile.crs, -HALF_M, -HALF_M, HALF_M, HALF_M)
    spans_px = np.abs(np.subtract(near[2:], near[:2]) / tile.res)
    block_px = math.prod(tile.block_shapes[0]) * tile.count
    near_px = np.fmin(spans_px, (tile.width, tile.height)).prod()
    if near_px > MAX_PIXELS or block_px > MAX_BLOCK_PIXELS:
        raise RunwaySynthError(
            f"airport.terrain: {file} is past the limit of {MAX_PIXELS:,} pixels around the "
            f"airport, or {MAX_BLOCK_PIXELS:,} in a block; resample it, as with gdalwarp -tr 30 30"
        )


def _resampled(path: Path, frame: LocalFrame) -> Iterator[tuple[Array, Array]]:
    """Each file's heights on the grid, rows northward, and the cells that it reaches at all."""
    import rasterio.warp
    from rasterio.vrt import WarpedVRT

    side = round(2 * HALF_M / CELL_M) + 1
    crs = f"+proj=aeqd +lat_0={frame.latitude_deg} +lon_0={frame.longitude_deg} +datum=WGS84"
    corner_m = HALF_M + CELL_M / 2
    grid: Any = {
        "crs": crs,
        "width": side,
        "height": side,
        "transform": rasterio.Affine(CELL_M, 0, -corner_m, 0, -CELL_M, corner_m),
    }
    xs_m = np.linspace(-HALF_M, HALF_M, side, dtype=np.float32)
    for file in height_files(path):
        try:
            # Other drivers could open files that name addresses on the network.
            with rasterio.open(
                file.resolve(), driver="SRTMHGT" if ".hgt" in file.name.lower() else "GTiff"
            ) as tile:
                if not tile.crs:
                    raise RunwaySynthError(f"airport.terrain: {file} doesn't say where it lies")
                left, bottom, right, top = tile.bounds
                shares = np.linspace(0, 1, 9)
                rim = np.r_[np.c_[shares, 0 * shares], np.c_[1 + 0 * shares, shares]]
                rim = np.r_[rim, 1 - rim] * (right - left, top - bottom) + (left, bottom)
                rim_m = np.transpose(rasterio.warp.transform(tile.crs, crs, *rim.T))
                if (rim_m.min(0) > HALF_M).any() or (rim_m.max(0) < -HALF_M).any():
                    continue
                _refuse_vast(file, tile, crs)
                with WarpedVRT(
                    tile,
                    resampling=rasterio.enums.Resampling.bilinear,
                    dtype="float32",
                    nodata=np.nan,
                    **grid,
                ) as view:
                    heights_m = view.read(1)[::-1] * (
                        FOOT_M if tile.units[0] in ("ft", "foot", "feet") else 1
                    )
        except RunwaySynthError:
            raise
        except Exception as error:  # GDAL's and PROJ's errors share no public base class.
            raise RunwaySynthError(
                f"airport.terrain: {file} is no GeoTIFF, and no SRTM tile under its own name, "
                f"such as N43E007.hgt: {error}"
            ) from None
        heights_m[(heights_m < LOWEST_M) | (heights_m > HIGHEST_M)] = np.nan  # They mark voids.
        yield heights_m, rasterise([(rim_m - xs_m[0]) / CELL_M + 0.5], (side, side))


def read_heights(path: Path, frame: LocalFrame, airfield_m: Array, ident: str) -> Array:
    """Metres above the sea. It must cover the (n, 2) places of the airfield; the rest is filled."""
    require("geo", "airport.terrain")
    side = round(2 * HALF_M / CELL_M) + 1
    heights_m, covered = np.full((side, side), np.nan, np.float32), np.zeros((side, side), bool)
    for tile_m, reached in _resampled(path, frame):
        heights_m, covered = np.where(np.isnan(heights_m), tile_m, heights_m), covered | reached

    def tiles(cells: Array) -> str:
        places = (frame.to_geodetic((*(cell * CELL_M - HALF_M), 0))[:2] for cell in cells)
        return ", ".join(sorted({tile_name(*place) for place in places}))

    unknown, cells = np.isnan(heights_m), ((airfield_m + HALF_M) / CELL_M).round().astype(int)
    if not (inside := values_at(covered, cells)).all() or values_at(unknown, cells).all():
        needed = tiles(cells if inside.all() else cells[~inside])
        raise RunwaySynthError(
            f"airport.terrain: {path} has no heights at {ident}, which lies in tile {needed}"
        )
    if (voids := float((unknown & covered).sum() / covered.sum())) > 0.005:
        warnings.warn(
            f"airport.terrain: {voids:.1%} of the heights around {ident} are voids, and were "
            "filled from their edges",
            stacklevel=2,
        )
    near = slice(side // 6, side - side // 6, 25)
    if len(missing := np.argwhere(~covered[near, near])[:, ::-1] * 25 + side // 6):
        warnings.warn(
            f"airport.terrain: within 30 km of {ident}, heights are missing in {tiles(missing)}; "
            "the land there goes on as at the edge of what is known",
            stacklevel=2,
        )
    if not unknown.any():
        return heights_m
    from scipy.ndimage import distance_transform_edt

    apart, nearest = distance_transform_edt(unknown, return_indices=True)
    filled_m = heights_m[*nearest]
    return np.asarray(
        filled_m + (cv2.blur(filled_m, (41, 41)) - filled_m) * np.minimum(apart / 25, 1), np.float32
    )
