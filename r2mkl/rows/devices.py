"""Where arithmetic is done: by NumPy on the host, or by torch on one of its devices.

Code that serves both takes its functions from `device.xp`, and keeps to those that the two
libraries share. An array crosses over only by `Device.put` and `to_host`.
"""

import sys
from dataclasses import dataclass
from math import prod
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np

from r2mkl.core.errors import InputError
from r2mkl.core.memory import available_memory
from r2mkl.core.parameters import check_value, matching
from r2mkl.core.threads import thread_budget
from r2mkl.core.types import Array

DeviceName: TypeAlias = (
    Annotated[str, matching(r"cpu|cuda(:[1-9]?[0-9])?", "cuda, cpu, or a GPU such as cuda:1")]
    | None
)
Tensor: TypeAlias = Any  # an array on any device
_CACHE_LINE = 64  # bytes


@dataclass(frozen=True)
class Device:
    """The host. Dtypes are NumPy's on every device, and tiles are `tile_scale` times the host's."""

    tile_scale: ClassVar[int] = 1

    @property
    def xp(self) -> Any:
        return np

    def put(self, array: Tensor, dtype: Any = None) -> Tensor:
        """Return an array of the host's, or of this device's, as one here; it may be no copy."""
        return np.asarray(array, dtype)

    def empty(self, shape: tuple[int, ...], dtype: Any = np.float32) -> Tensor:
        """Return an array that starts at a cache line, so that loops over wide rows are faster."""
        size = prod(shape) * np.dtype(dtype).itemsize
        room = np.empty(size + _CACHE_LINE, np.uint8)
        return np.ndarray(shape, dtype, room, offset=-room.ctypes.data % _CACHE_LINE)

    def zeros(self, shape: tuple[int, ...], dtype: Any = np.float32) -> Tensor:
        return np.zeros(shape, dtype)

    def free_memory(self) -> float:
        return available_memory()

    def tiles_at_once(self) -> int:
        """Return how many tiles a pass over rows works on at a time."""
        return thread_budget()


@dataclass(frozen=True)
class _TorchDevice(Device):
    """One of torch's devices. Products follow the user's precision settings for torch."""

    where: Any
    tile_scale: ClassVar[int] = 8  # 128 MB or more, so that launching a kernel is a small share

    @property
    def xp(self) -> Any:
        return sys.modules["torch"]

    def put(self, array: Tensor, dtype: Any = None) -> Tensor:
        if not is_tensor(array):
            array = self.xp.tensor(np.ascontiguousarray(array), device=self.where)
        return array if dtype is None else array.to(self._dtype(dtype))

    def empty(self, shape: tuple[int, ...], dtype: Any = np.float32) -> Tensor:
        return self.xp.empty(shape, dtype=self._dtype(dtype), device=self.where)

    def zeros(self, shape: tuple[int, ...], dtype: Any = np.float32) -> Tensor:
        return self.xp.zeros(shape, dtype=self._dtype(dtype), device=self.where)

    def free_memory(self) -> float:
        if self.where.type == "cpu":
            return available_memory()
        cuda, where = self.xp.cuda, self.where
        cached = cuda.memory_reserved(where) - cuda.memory_allocated(where)
        return cuda.mem_get_info(where)[0] + cached

    def tiles_at_once(self) -> int:
        return 1

    def _dtype(self, dtype: Any) -> Any:
        return getattr(self.xp, np.dtype(dtype).name)


HOST = Device()


def aligned_copy(values: Array) -> Array:
    copy = HOST.empty(values.shape, values.dtype)
    copy[:] = values
    return copy


def resolve_device(device: DeviceName) -> Device:
    """Return the device of a name. None is the host; "cpu", "cuda" and "cuda:1" are torch's."""
    if device is None:
        return HOST
    check_value(resolve_device, "device", device)
    try:
        import torch
    except ImportError as error:
        raise InputError(
            f"device {device!r} needs the torch extra ({error}); install it with: "
            "pip install 'r2mkl[torch]'"
        ) from None
    where = torch.device(device)
    if where.type == "cuda" and (where.index or 0) >= (count := torch.cuda.device_count()):
        remedy = (
            f"choose from cuda:0 to cuda:{count - 1}"
            if count
            else "check the driver with nvidia-smi; replace a CPU build of torch (see pytorch.org) "
            "with: pip uninstall torch && pip install 'r2mkl[torch]'; or leave the device out"
        )
        found = f"torch {torch.__version__} finds {count} GPUs"
        raise InputError(f"device {device!r} is not there: {found}; {remedy}")
    if where.type == "cuda" and where.index is None:
        where = torch.device("cuda", torch.cuda.current_device())  # which differs by thread
    return _TorchDevice(where)


def is_tensor(array: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def device_of(array: Tensor) -> Device:
    """Return the device of an array, or of lazy rows."""
    if is_tensor(array):
        return _TorchDevice(array.device)
    device = getattr(array, "device", None)
    return device if isinstance(device, Device) else HOST


def to_host(array: Tensor) -> Array:
    """Return an array or a tensor as an array, which waits for the device."""
    return array.cpu().numpy() if is_tensor(array) else array
