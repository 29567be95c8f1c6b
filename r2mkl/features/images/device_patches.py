"""Patch coding on a torch device: what `host_patches` does, for many images at once.

Patches are gathered and multiplied as matrices. A convolution would be rounded to TF32 by default.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from r2mkl.core.progress import Advance
from r2mkl.core.types import Array, Floats
from r2mkl.features.coding import ThresholdCoder
from r2mkl.features.images.patch_grid import PatchGrid
from r2mkl.rows.devices import Device, Tensor, to_host
from r2mkl.rows.lazy import device_tiles


class DevicePooler:
    """Codes the patches of `grid` with the filters of `coder`, and averages over its cells."""

    def __init__(
        self, device: Device, grid: PatchGrid, epsilon: float, coder: ThresholdCoder, alpha: float
    ) -> None:
        self._device, self._grid, self._epsilon, self._alpha = device, grid, epsilon, alpha
        self._filters = device.put(coder.filters_, np.float32)
        self._offsets = device.put(coder.offsets_, np.float32)

    def pool(self, images: list[Array], means: Floats, advance: Advance) -> None:
        """Fill `means`, of shape (images, cells, signs, n_codes). A single sign adds both up."""
        by_shape = defaultdict(list)
        for index, image in enumerate(images):
            by_shape[image.shape].append(index)
        for indices in by_shape.values():
            for batch, codes in self._pool_alike([images[index] for index in indices]):
                is_signed = means.shape[2] == 2
                means[indices[batch]] = codes if is_signed else codes.sum(axis=2, keepdims=True)
                advance(len(codes))

    def _pool_alike(self, images: list[Array]) -> Iterator[tuple[slice, Floats]]:
        """Yield batches of images of one shape, and their codes: (images, cells, 2, n_codes)."""
        device, cells = self._device, self._grid.cells(images[0].shape).ravel()
        starts, within = map(device.put, self._grid.positions(images[0].shape))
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
