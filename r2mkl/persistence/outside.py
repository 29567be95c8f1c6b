"""Estimators of other libraries and of plugins in a model file, through skops and never pickle."""

import io
from pkgutil import resolve_name
from typing import Any
from zipfile import ZipFile

from r2mkl.core import limits
from r2mkl.core.errors import InputError, suspecting
from r2mkl.core.plugins import allowed_plugins, how_to_allow, plugin_defining

# Containers and numerical helpers that fitted estimators hold, and that run no code of a file's.
_HARMLESS = frozenset(
    {
        "builtins.object",
        "collections.OrderedDict",
        "collections.defaultdict",
        "functools.partial",
        "numpy.dtype",
        "numpy.mean",
        "scipy._lib.array_api_compat.numpy._aliases.asarray",
        "scipy.interpolate._bsplines.BSpline",
        "scipy.interpolate._interpolate.interp1d",
        "scipy.sparse._csc.csc_array",
        "scipy.sparse._csc.csc_matrix",
        "scipy.sparse._csr.csr_array",
        "scipy.sparse._csr.csr_matrix",
    }
)
_NOT_LIBRARY_CODE = frozenset({"__main__", "conftest", "externals", "tests"})


def dump_outside(estimator: Any) -> bytes:
    """Return the estimator in skops' format, having checked that this can be read back."""
    skops, name = require_skops(), type(estimator).__name__
    with suspecting(f"cannot store the model: skops cannot hold its {name}", "save it with joblib"):
        content = skops.dumps(estimator)
        skops.loads(content, trusted=skops.get_untrusted_types(data=content))
    return content


def load_outside(content: bytes) -> Any:
    """Read an estimator whose types are all scikit-learn's or an allowed plugin's."""
    with ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    limits.require_memory(size, "its contents", "use a machine with more")
    names = require_skops().get_untrusted_types(data=content)
    for name in names:
        if not _is_trusted(name):
            raise InputError(
                f"it holds a {name}, which is not scikit-learn's; {how_to_allow(name)}"
            )
    return require_skops().loads(content, trusted=names)


def _is_trusted(name: str) -> bool:
    """Judge by the name before anything is imported, and then by where the object was defined."""
    module, _, attribute = name.rpartition(".")
    if name in _HARMLESS or plugin_defining(module):
        return name in _HARMLESS or _is_defined_in(module, attribute)
    package, *inner = module.split(".")
    if _NOT_LIBRARY_CODE.intersection(inner):
        return False
    if package == "sklearn":
        return _is_defined_in(module, attribute)
    is_used_by_plugin = any(package in plugin.libraries for plugin in allowed_plugins())
    return (
        is_used_by_plugin
        and _is_defined_in(module, attribute)
        and isinstance(resolve_name(f"{module}:{attribute}"), type)
    )


def _is_defined_in(module: str, attribute: str) -> bool:
    """A module's attributes also include all that it imports, such as `os.system`."""
    return getattr(resolve_name(f"{module}:{attribute}"), "__module__", None) == module


def require_skops() -> Any:
    """Return the module `skops.io`, or say how to install it."""
    try:
        import skops.io
    except ImportError:
        raise InputError(
            "a model with an estimator from outside r2mkl needs skops: pip install 'r2mkl[skops]'"
        ) from None
    return skops.io
