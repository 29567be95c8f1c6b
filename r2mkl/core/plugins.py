"""Code from outside r2mkl and scikit-learn, which runs only if the user has named it.

A plugin is a Python file, with the files beside it that it imports, or an installed library. Files
are read once and imported from memory. So the code that runs, here and on any worker, is the code
that was hashed.
"""

import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import abc, import_module, machinery, metadata, util
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

from r2mkl.core.code_digest import imported_names
from r2mkl.core.errors import InputError, suspecting

PluginName: TypeAlias = str | PathLike[str]

_distributions, _version = cache(metadata.packages_distributions), cache(metadata.version)


@dataclass(frozen=True)
class SourceFile:
    path: str
    code: bytes

    @property
    def imports(self) -> set[str]:
        """The top-level modules that it may import."""
        return {name.partition(".")[0] for name in imported_names(self.code.decode("latin-1"))}


@dataclass(frozen=True)
class Plugin:
    """The module `name`. `files` has its code by module name, and is empty for a library."""

    name: str
    files: Mapping[str, SourceFile]

    @cached_property
    def digests(self) -> dict[str, str]:
        """The SHA-256 of each module's file."""
        return {name: hashlib.sha256(file.code).hexdigest() for name, file in self.files.items()}

    @cached_property
    def libraries(self) -> set[str]:
        """The top-level modules that it brings in, apart from its own and Python's."""
        imported = {self.name}.union(*(file.imports for file in self.files.values()))
        return imported - self.files.keys() - sys.stdlib_module_names - {""}

    def defines(self, module: str) -> bool:
        return module in self.files or f"{module}.".startswith(f"{self.name}.")

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickling a plugin lets the worker import it, and so unpickle its classes."""
        return _importable, (self.name, self.files)


_allowed: ContextVar[tuple[Plugin, ...]] = ContextVar("plugins", default=())


def allowed_plugins() -> tuple[Plugin, ...]:
    return _allowed.get()


@contextmanager
def allowing(plugins: PluginName | Iterable[PluginName]) -> Iterator[None]:
    """Import files or libraries, whose classes configs and model files may name in this scope."""
    names = [plugins] if isinstance(plugins, str | PathLike) else plugins
    loaded = {plugin.name: plugin for plugin in allowed_plugins()}
    for name in names:
        plugin = _load(fspath(name))
        if loaded.setdefault(plugin.name, plugin) != plugin:
            raise InputError(f"two plugins are called {plugin.name}; rename {name}")
    token = _allowed.set(tuple(loaded.values()))
    try:
        yield
    finally:
        _allowed.reset(token)


def plugin_defining(module: str) -> Plugin | None:
    return next((plugin for plugin in allowed_plugins() if plugin.defines(module)), None)


def how_to_allow(module: str) -> str:
    name = module.partition(".")[0]
    return (
        f"if you trust that code, give --plugin {name}.py, or --plugin {name} for an installed "
        "library (in Python, `plugins`)"
    )


def library_versions(modules: Iterable[str]) -> dict[str, str]:
    """Return the version of each installed distribution that provides one of these modules."""
    tops = {module.partition(".")[0] for module in modules}
    names = {name for top in tops for name in _distributions().get(top, ())}
    return {name: _version(name) for name in sorted(names)}


def _load(given: str) -> Plugin:
    path = Path(given).expanduser()
    found = _modules_at(path.parent.resolve(), path.name.removesuffix(".py"))
    name = next(iter(found), given)
    if not found and (path.suffix == ".py" or not all(map(str.isidentifier, given.split(".")))):
        raise InputError(f"the plugin {given} is no Python file; give one such as lab.py")
    if found and ("." in name or _is_taken(name, found[name])):
        raise InputError(f"the plugin {given} cannot be imported as {name!r}; rename the file")
    plugin = _importable(name, _with_imported_neighbours(found, path.parent.resolve()))
    with suspecting(f"the plugin {given} cannot be imported", "mend or install it"):
        import_module(name)
    return plugin


def _modules_at(folder: Path, name: str) -> dict[str, SourceFile]:
    """Read the module or the whole package `name` in a folder. That name comes first."""
    if (folder / name / "__init__.py").is_file():
        paths = [folder / name / "__init__.py", *sorted((folder / name).rglob("*.py"))]
    else:
        paths = [path for path in [folder / f"{name}.py"] if path.is_file()]
    files = {}
    for path in paths:
        module = ".".join(path.relative_to(folder).with_suffix("").parts)
        files[module.removesuffix(".__init__")] = SourceFile(str(path), path.read_bytes())
    return files


def _with_imported_neighbours(files: dict[str, SourceFile], folder: Path) -> dict[str, SourceFile]:
    files, waiting = dict(files), list(files.values())
    while waiting:
        for name in sorted(waiting.pop().imports - files.keys() - {"", "r2mkl"}):
            if (found := _modules_at(folder, name)) and not _is_taken(name, found[name]):
                files |= found
                waiting += found.values()
    return files


def _is_taken(name: str, file: SourceFile) -> bool:
    """Whether the process has imported some other module, not a plugin, under this name."""
    if name not in sys.modules or name in _IMPORTER.files:
        return False
    imported_from = vars(sys.modules[name]).get("__file__")
    return not imported_from or Path(imported_from).resolve() != Path(file.path).resolve()


def _importable(name: str, files: Mapping[str, SourceFile]) -> Plugin:
    """Have `import` find these files, in place of any earlier version of them."""
    if any(_IMPORTER.files.get(module) != file for module, file in files.items()):
        _IMPORTER.files.update(files)
        for module in files:
            sys.modules.pop(module, None)
    if files and _IMPORTER not in sys.meta_path:
        sys.meta_path.insert(0, _IMPORTER)
    return Plugin(name, files)


class _Importer(abc.MetaPathFinder, abc.SourceLoader):  # type: ignore[misc]
    def __init__(self) -> None:
        self.files: dict[str, SourceFile] = {}

    def find_spec(self, name: str, *_: object, **__: object) -> machinery.ModuleSpec | None:
        return util.spec_from_loader(name, self) if name in self.files else None

    def get_filename(self, name: str) -> str:
        return self.files[name].path

    def get_data(self, path: str) -> bytes:
        read = {file.path: file.code for file in self.files.values()}
        return read[path] if path in read else Path(path).read_bytes()


_IMPORTER = _Importer()
