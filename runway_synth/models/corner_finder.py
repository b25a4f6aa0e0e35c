"""Places a runway's corners in a crop of the full picture that the runway fills."""

import torch
from torch import nn
from torch.nn import functional

from runway_synth.models.backbone import Backbone, convolved, enlarged
from runway_synth.models.devices import autocast

CROP_PX, STRIDE = 96, 4
CELLS = CROP_PX // STRIDE
WIDENING, MARGIN_PX = 1.25, 5.0  # From a box to its window.
MOST_LEAN, ROUGH_LOOKS = 8.0, 2
MIRRORED = [1, 0, 3, 2]
# The planes of the head: is a corner here, and where exactly.
HEAT, OFFSET = slice(0, 4), slice(4, 12)


def grid(side: int, like: torch.Tensor) -> torch.Tensor:
    """(side * side, 2) middles of cells, as x and y from -1 to 1."""
    steps = (torch.arange(side, device=like.device) * 2 + 1) / side - 1
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2).flatten(0, 1)


def windows_around(start: torch.Tensor, end: torch.Tensor) -> torch.Tensor:
    """For (n, 2) ends of boxes, (n, 3, 2) maps from a crop's x, y and 1 to pixels.

    Each axis has its own scale, so that a flat runway and a steep one look alike.
    """
    reach = (end - start) / 2 * WIDENING + MARGIN_PX
    return torch.cat([reach[:, None] * torch.eye(2).to(reach), (start + end)[:, None] / 2], 1)


def windows_along(corners: torch.Tensor) -> torch.Tensor:
    """Around (n, 4, 2) corners, and sheared so that a runway seen from aside stands upright."""
    run, rise = (corners[:, :2] - corners[:, 2:]).sum(1).unbind(1)
    lean = (run / rise.clamp(min=1)).clamp(-MOST_LEAN, MOST_LEAN)
    shear = lean[:, None, None] * corners.new_tensor([[0, 0], [1, 0]])
    upright = corners - corners @ shear
    windows = windows_around(upright.amin(1), upright.amax(1))
    return windows + windows @ shear


def in_pixels(points: torch.Tensor, windows: torch.Tensor) -> torch.Tensor:
    return points @ windows[:, :2] + windows[:, 2:]


def crops_of(image: torch.Tensor, windows: torch.Tensor, side_px: int = CROP_PX) -> torch.Tensor:
    """From a (1, 3, h, w) picture. Beyond it they are grey."""
    side = 2 * side_px  # Or thin lines would fall between the samples of a wide window.
    size = image.new_tensor([image.shape[3], image.shape[2]])
    places = in_pixels(grid(side, image), windows) * 2 / size - 1
    strip = functional.grid_sample(image, places.view(1, -1, side, 2), align_corners=False)
    return functional.avg_pool2d(strip.view(3, -1, side, side).transpose(0, 1), 2)


class CornerFinder(nn.Module):
    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        fine, middle, deep = backbone.widths
        self.backbone = backbone
        self.from_deep, self.neck = nn.Conv2d(deep, middle, 1), convolved(middle, 64)
        self.from_fine, self.finish = nn.Conv2d(fine, 64, 1), convolved(64, 48)
        self.head = nn.Conv2d(48, OFFSET.stop, 1)

    def forward(self, crops: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each cell's (n, 4, cells) logit for each corner, and its (n, 4, cells, 2) guess."""
        with autocast(crops.device):
            fine, middle, deep = self.backbone(crops.contiguous(memory_format=torch.channels_last))
            neck = self.neck(middle + enlarged(self.from_deep(deep)))
            features = self.finish(self.from_fine(fine) + enlarged(neck))
        planes = self.head(features.float()).flatten(2)
        offsets = planes[:, OFFSET].unflatten(1, (4, 2)).transpose(2, 3)
        return planes[:, HEAT], grid(CELLS, crops) + offsets * (2 / CELLS)

    def corners(self, image: torch.Tensor, start: torch.Tensor, end: torch.Tensor) -> torch.Tensor:
        """(n, 4, 2) pixels for n boxes. Each look is framed by what the one before it found."""
        size, windows = (
            image.new_tensor([image.shape[3], image.shape[2]]),
            windows_around(start, end),
        )
        for _ in range(ROUGH_LOOKS):
            rough = in_pixels(voted(*self(crops_of(image, windows))), windows)
            windows = windows_along(rough.clamp(min=0).minimum(size))
        crops = crops_of(image, windows)
        plain, mirrored = voted(*self(torch.cat([crops, crops.flip(3)]))).chunk(2)
        return in_pixels((plain + mirrored[:, MIRRORED] * size.new_tensor([-1, 1])) / 2, windows)


def voted(logits: torch.Tensor, guesses: torch.Tensor) -> torch.Tensor:
    return (logits.softmax(2)[..., None] * guesses).sum(2)
