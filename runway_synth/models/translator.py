"""The generator and the critic of image-to-image translation."""

import itertools

import torch
from torch import nn
from torch.nn import functional

from runway_synth.models.devices import autocast

FOLD = 4  # Working on folded pixels is what makes whole frames cheap on a processor.


def _conv(channels: int, width: int, dilation: int = 1) -> nn.Conv2d:
    return nn.Conv2d(
        channels, width, 3, padding=dilation, dilation=dilation, padding_mode="replicate"
    )


class Translator(nn.Module):
    """It has no normalisation, so what it learns on crops holds for frames of any size.

    Given a picture (three channels), it learns only the change to make.
    """

    def __init__(self, channels: int, width: int, blocks: int) -> None:
        super().__init__()
        self._residual = channels == 3
        self.entry = _conv(channels * FOLD**2, width)
        self.blocks = nn.ModuleList(_conv(width, width, 2 ** (n % 4)) for n in range(blocks))
        self.exit = _conv(width, 3 * FOLD**2)
        nn.init.zeros_(self.exit.weight)
        self.exit.bias = nn.Parameter(torch.zeros(3 * FOLD**2))

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        height, width = batch.shape[2:]
        padded = functional.pad(batch, (0, -width % FOLD, 0, -height % FOLD), "replicate")
        with autocast(batch.device):
            planes = self.entry(functional.pixel_unshuffle(padded, FOLD))
            for block in self.blocks:
                planes = planes + block(functional.leaky_relu(planes, 0.2))
            planes = self.exit(functional.leaky_relu(planes, 0.2))
        output = functional.pixel_shuffle(planes, FOLD).float()[..., :height, :width]
        return batch + output if self._residual else output


class Critic(nn.Module):
    """Judges each patch of about 70 px."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        widths, layers = (channels, width, 2 * width, 4 * width), nn.Sequential()
        for before, after in itertools.pairwise(widths):
            layers.append(
                nn.utils.parametrizations.spectral_norm(nn.Conv2d(before, after, 4, 2, 1))
            )
            layers.append(nn.LeakyReLU(0.2))
        self.layers = layers.append(nn.Conv2d(widths[-1], 1, 5, padding=2))

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        with autocast(batch.device):
            return torch.as_tensor(self.layers(batch)).float()
