"""Patch coding on a torch device: what `patch_loops.pool_codes` does, for many images at once.

Patches are gathered and multiplied as matrices. A convolution would be rounded to TF32 by default.
"""

from collections.abc import Iterator

import numpy as np

from r2mkl.core.types import Array, Floats, Ints
from r2mkl.features.coding import ThresholdCoder
from r2mkl.rows.devices import Device, Tensor, to_host
from r2mkl.rows.lazy import device_tiles


class DevicePooler:
    """Codes patches of `size` x `size` with the filters of `coder`, and averages over cells."""

    def __init__(
        self, device: Device, size: int, epsilon: float, coder: ThresholdCoder, alpha: float
    ) -> None:
        self._device, self._size, self._epsilon, self._alpha = device, size, epsilon, alpha
        self._filters = device.put(coder.filters_, np.float32)
        self._offsets = device.put(coder.offsets_, np.float32)

    def pool(
        self, images: list[Array], corners: Ints, cells: Ints
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield batches of images of one shape, and their codes: (images, cells, 2, n_codes)."""
        device, size, (_, width, channels) = self._device, self._size, images[0].shape
        # Where each patch starts in a flat image, and where its values are from there.
        starts = device.put(corners @ [width * channels, channels])
        lines = np.arange(size) * width * channels
        within = device.put(np.add.outer(lines, np.arange(size * channels)).ravel())
        members = np.bincount(cells)
        shares = device.put(
            (cells == np.arange(len(members))[:, None]) / members[:, None], np.float32
        )
        per_patch = max(self._filters.shape)
        per_image = max(len(cells) * per_patch, images[0].size)
        for batch in device_tiles(len(images), per_image, device, min_rows=1):
            pixels = device.put(np.stack(images[batch], dtype=np.float32)).flatten(1)
            means = device.zeros((len(pixels), len(members), 2, len(self._offsets)))
            for part in device_tiles(len(cells), len(pixels) * per_patch, device, min_rows=1):
                self._add_codes(pixels[:, starts[part, None] + within], shares[:, part], means)
            yield batch, to_host(means)

    def _add_codes(self, patches: Tensor, shares: Tensor, means: Tensor) -> None:
        """Shapes: patches (images, n, patch_values); each one's share of each cell (cells, n)."""
        patches -= patches.mean(2, keepdim=True)
        variance = patches.square().sum(2, keepdim=True) / max(patches.shape[2] - 1, 1)
        z = patches.mul_((variance + self._epsilon).rsqrt_()) @ self._filters
        means[:, :, 0] += shares @ (z + (self._offsets - self._alpha)).relu_()
        means[:, :, 1] -= shares @ z.add_(self._offsets + self._alpha).clamp_(max=0)
