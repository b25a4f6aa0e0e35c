"""A small diffusers UNet with its schedule, for pictures and perhaps their masks."""

from collections.abc import Sequence

import torch
from torch import nn

from runway_synth.core.types import Row
from runway_synth.models.devices import autocast

TIMESTEPS = 1000
_SCHEDULE = {"beta_schedule": "squaredcos_cap_v2", "prediction_type": "v_prediction"}


def seeded_noise(shape: Sequence[int], seeds: Sequence[int]) -> torch.Tensor:
    """A batch in which each picture's noise depends on its own seed alone."""
    generators = (torch.Generator().manual_seed(seed) for seed in seeds)
    return torch.stack([torch.randn(shape, generator=generator) for generator in generators])


class Denoiser(nn.Module):
    def __init__(self, description: Row, guide_channels: int) -> None:
        super().__init__()
        self.channels = 3 + (description["mode"] == "joint")
        self.columns: dict[str, list[str]] = description["columns"]
        self.side_px, width = description["size"], description["width"]
        levels = 3 if self.side_px <= 64 else 4
        import diffusers  # Slow to import, and other networks do without it.

        self.unet = diffusers.UNet2DModel(
            sample_size=self.side_px,
            in_channels=self.channels + guide_channels * (description["mode"] == "masks"),
            out_channels=self.channels,
            block_out_channels=(width, 2 * width, 2 * width, 4 * width)[:levels],
            down_block_types=("DownBlock2D",) * levels,
            up_block_types=("UpBlock2D",) * levels,
            layers_per_block=1,
            norm_num_groups=8,
            attention_head_dim=width,
            class_embed_type="identity",
        )
        self._values = [(name, value) for name, values in self.columns.items() for value in values]
        self.conditions = nn.Linear(len(self._values) + 1, 4 * width)
        self.schedule = diffusers.DDPMScheduler(TIMESTEPS, **_SCHEDULE)

    def forward(
        self,
        noisy: torch.Tensor,
        times: torch.Tensor,
        guides: torch.Tensor | None,
        rows: Sequence[Row],
    ) -> torch.Tensor:
        flags = [[1.0, *(row.get(name) == value for name, value in self._values)] for row in rows]
        planes = noisy if guides is None else torch.cat([noisy, guides], 1)
        with autocast(noisy.device):
            return torch.as_tensor(
                self.unet(planes, times, self.conditions(noisy.new_tensor(flags))).sample
            ).float()

    @torch.no_grad()
    def sample(
        self, seeds: Sequence[int], steps: int, guides: torch.Tensor | None, rows: Sequence[Row]
    ) -> torch.Tensor:
        device, shape = self.conditions.weight.device, (self.channels, self.side_px, self.side_px)
        planes = seeded_noise(shape, seeds).to(device)
        import diffusers

        solver = diffusers.DDIMScheduler(TIMESTEPS, timestep_spacing="trailing", **_SCHEDULE)
        solver.set_timesteps(steps)
        for time in solver.timesteps:
            velocity = self(planes, time.to(device), guides, rows)
            planes = solver.step(velocity, time, planes, use_clipped_model_output=True).prev_sample
        return planes
