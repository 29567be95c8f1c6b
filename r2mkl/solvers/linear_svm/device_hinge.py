"""The passes of `hinge`, for tensors. Their sums stay on the device."""

from collections.abc import Iterator

import numpy as np

from r2mkl.core.types import Floats
from r2mkl.rows.devices import Tensor, device_of
from r2mkl.rows.lazy import device_tiles


def line_sums(
    slack: Tensor, rate: Tensor, weights: Tensor, steps: Floats, cap: float | None
) -> Tensor:
    sums = device_of(slack).zeros((2, len(slack)), float)
    for tile, after in _stepped(slack, rate, steps):
        weighted = weights[tile] * rate[:, tile]
        sums[0] += (weighted * after.clamp(0, cap)).sum(1)
        sums[1] += (weighted * rate[:, tile] * _is_active(after, cap)).sum(1)
    return sums


def take_step(
    slack: Tensor,
    rate: Tensor,
    weights: Tensor,
    signs: Tensor,
    steps: Floats,
    cap: float | None,
    pull: Tensor,
) -> Tensor:
    sums = device_of(slack).zeros((len(slack), 5), float)
    for tile, after in _stepped(slack, rate, steps):
        m = after.clamp(0, cap)
        weighted = weights[tile] * m
        slack[:, tile], pull[:, tile] = after, weighted * signs[:, tile]
        sums[:, 0] += pull[:, tile].sum(1)
        sums[:, 1] += (weighted * (2 * after - m)).sum(1)  # the loss is m (2 s - m)
        active, scores = weights[tile] * _is_active(after, cap), signs[:, tile] * (1 - after)
        for power in range(3):
            sums[:, 2 + power] += (active * scores**power).sum(1)
    return sums


def _stepped(slack: Tensor, rate: Tensor, steps: Floats) -> Iterator[tuple[slice, Tensor]]:
    """Yield each tile of rows, and their slacks after the steps."""
    device = device_of(slack)
    column = device.put(steps[:, None], np.float32)
    for tile in device_tiles(slack.shape[1], len(slack), device):
        yield tile, slack[:, tile].addcmul(column, rate[:, tile], value=-1)


def _is_active(slack: Tensor, cap: float | None) -> Tensor:
    return slack > 0 if cap is None else (slack > 0) & (slack <= cap)
