"""Inception v3 as far as its pooled features, under torchvision's names for the weights.

timm has this network too, but needs torchvision, which doesn't import beside every build of torch.
"""

import torch
from torch import nn
from torch.nn import functional

# A layer is a name, a width, and a kernel's height and width.
Layer = tuple[str, int, int, int]
Branches = list[list[Layer]]
STEM: list[Layer] = [
    *(("Conv2d_1a_3x3", 32, 3, 3), ("Conv2d_2a_3x3", 32, 3, 3), ("Conv2d_2b_3x3", 64, 3, 3)),
    *(("Conv2d_3b_1x1", 80, 1, 1), ("Conv2d_4a_3x3", 192, 3, 3)),
]
_POINT, _SQUARE = (1, 1), (3, 3)


def _chain(name: str, *layers: tuple[int, tuple[int, int]]) -> list[Layer]:
    suffixes = [""] if len(layers) == 1 else [f"_{n + 1}" for n in range(len(layers))]
    return [
        (f"branch{name}{suffix}", width, *kernel)
        for suffix, (width, kernel) in zip(suffixes, layers, strict=True)
    ]


def _fives(pool: int) -> Branches:
    return [
        _chain("1x1", (64, _POINT)),
        _chain("5x5", (48, _POINT), (64, (5, 5))),
        _chain("3x3dbl", (64, _POINT), (96, _SQUARE), (96, _SQUARE)),
        _chain("_pool", (pool, _POINT)),
    ]


def _sevens(n: int) -> Branches:
    wide, tall = (1, 7), (7, 1)
    return [
        _chain("1x1", (192, _POINT)),
        _chain("7x7", (n, _POINT), (n, wide), (192, tall)),
        _chain("7x7dbl", (n, _POINT), (n, tall), (n, wide), (n, tall), (192, wide)),
        _chain("_pool", (192, _POINT)),
    ]


def _forked(name: str) -> list[Layer]:
    return [(f"branch{name}a", 384, 1, 3), (f"branch{name}b", 384, 3, 1)]


_THREES: Branches = [
    _chain("1x1", (320, _POINT)),
    [("branch3x3_1", 384, 1, 1), *_forked("3x3_2")],
    [*_chain("3x3dbl", (448, _POINT), (384, _SQUARE)), *_forked("3x3dbl_3")],
    _chain("_pool", (192, _POINT)),
]
BLOCKS: dict[str, Branches] = {
    **{f"Mixed_5{letter}": _fives(pool) for letter, pool in zip("bcd", (32, 64, 64), strict=True)},
    "Mixed_6a": [
        _chain("3x3", (384, _SQUARE)),
        _chain("3x3dbl", (64, _POINT), (96, _SQUARE), (96, _SQUARE)),
    ],
    **{
        f"Mixed_6{letter}": _sevens(n)
        for letter, n in zip("bcde", (128, 160, 160, 192), strict=True)
    },
    "Mixed_7a": [
        _chain("3x3", (192, _POINT), (320, _SQUARE)),
        _chain("7x7x3", (192, _POINT), (192, (1, 7)), (192, (7, 1)), (192, _SQUARE)),
    ],
    "Mixed_7b": _THREES,
    "Mixed_7c": _THREES,
}


class _Unit(nn.Module):
    def __init__(self, width: int, *kernel: int) -> None:
        super().__init__()
        self.conv = nn.LazyConv2d(width, (kernel[0], kernel[1]), bias=False)
        self.bn = nn.BatchNorm2d(width, eps=0.001)

    def forward(self, planes: torch.Tensor, stride: int = 1, padded: bool = True) -> torch.Tensor:
        height, width = self.conv.kernel_size
        self.conv.stride = stride, stride
        self.conv.padding = (height // 2, width // 2) if padded else (0, 0)
        return functional.relu(self.bn(self.conv(planes)))


class Inception(nn.ModuleDict):
    """Takes 299 px pictures from -1 to 1, and gives 2,048 features."""

    def __init__(self) -> None:
        def units(layers: list[Layer]) -> dict[str, nn.Module]:
            return {name: _Unit(*shape) for name, *shape in layers}

        blocks = {name: nn.ModuleDict(units([*sum(parts, [])])) for name, parts in BLOCKS.items()}  # noqa: RUF017
        super().__init__(units(STEM) | blocks)

    def _branch(self, block: str, layers: list[Layer], planes: torch.Tensor) -> torch.Tensor:
        units = [self.get_submodule(f"{block}.{name}") for name, *_ in layers]
        last = layers[-1][0]
        if last == "branch_pool":
            planes = functional.avg_pool2d(planes, 3, 1, 1)
        ends = 2 if last.endswith("b") else 1
        for unit in units[:-ends]:
            planes = unit(planes)
        halving = (2, False) if block.endswith("a") else ()
        return torch.cat([unit(planes, *halving) for unit in units[-ends:]], 1)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        first, second, third, fourth, fifth = (self[name] for name, *_ in STEM)
        planes = functional.max_pool2d(third(second(first(planes, 2, False), 1, False)), 3, 2)
        planes = functional.max_pool2d(fifth(fourth(planes), 1, False), 3, 2)
        for block, branches in BLOCKS.items():
            pooled = [functional.max_pool2d(planes, 3, 2)] if block.endswith("a") else []
            planes = torch.cat(
                [self._branch(block, layers, planes) for layers in branches] + pooled, 1
            )
        return planes.mean((2, 3))
