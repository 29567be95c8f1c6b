"""Which folder gets a run's results, and which files in it are the run's to replace."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from r2mkl.core.errors import InputError
from r2mkl.core.file_set import settled
from r2mkl.core.files import probe_folder
from r2mkl.experiment.cache.keys import digest
from r2mkl.experiment.config import yaml_text
from r2mkl.experiment.config.figures import figures_of, known_figures
from r2mkl.experiment.config.paths import CONFIG, pathless, portable

TABLE, RECORD = "results.csv", "run.json"
PREDICTIONS, WEIGHTS, PERMUTATIONS = "predictions.npz", "weights.npz", "permutations.csv"
PAGE, PREVIOUS = "report.html", "previous"
CONFIG_HEADER = "# Written by r2mkl, beside the results of this config.\n"
_COMPUTING = ("dataset", "pipeline", "classifiers", "evaluation", "sweep")
_ALWAYS = (
    CONFIG, TABLE, RECORD, PREDICTIONS,
    PAGE, "summary.csv", "summary.md", "summary.tex", "accuracy.png", "accuracy.pdf",
)  # fmt: skip
_COMPARISON_FILES = (
    "comparison.csv", "comparison_tests.csv", "predictions.csv", "views.png", "views.pdf",
)  # fmt: skip


def find_results(folder: Path) -> list[Path]:
    """Return `folder` if it holds results, and otherwise the nearest folders below it that do."""
    with settled(folder):
        if (folder / TABLE).is_file():
            return [folder]
    children = sorted(p for p in folder.glob("[!.]*") if p.is_dir() and not p.is_symlink())
    return [found for child in children for found in find_results(child)]


def default_folder(config: dict[str, Any], changed: bool) -> Path:
    """Return `results/<name>`, unless the config was `changed` or that folder holds another's."""
    folder, config = Path("results") / config["name"], _decisive(config)
    spellings = config, portable(config, folder)
    with settled(folder):
        holds_one = (folder / CONFIG).is_file()
        if changed or (holds_one and _decisive(stored_config(folder)) not in spellings):
            return folder.with_name(f"{folder.name}-{digest(config)[:8]}")
    return folder


def config_digest(config: Mapping[str, Any]) -> str:
    """Hash what decides the numbers. Files may move, and have their own fingerprints."""
    return digest(pathless(_decisive({key: config.get(key) for key in _COMPUTING})))


def _decisive(config: Any) -> Any:
    """Leave out claims, which change no result, and unset keys, which older folders lack."""
    if not isinstance(config, dict):
        return config
    return {
        key: _decisive(value) if key == "evaluation" else value
        for key, value in config.items()
        if key != "claims" and value is not None
    }


def files_of(config: Mapping[str, Any]) -> set[str]:
    """Name what a run of `config` and its report may write."""
    figures = known_figures(config.get("figures", []))
    names = {f"{name}.{suffix}" for name in figures for suffix in ("png", "pdf")}
    names |= {f"{name}.npz" for name, spec in figures.items() if spec.probe}
    names |= {f"{name}.csv" for name, spec in figures.items() if spec.numbers}
    names |= {WEIGHTS, "kernel_weights.csv"} if figures_of("weights", figures) else set()
    names |= {PERMUTATIONS} if config.get("evaluation", {}).get("permutations") else set()
    names |= {"permutation_test.csv"} if PERMUTATIONS in names else set()
    names |= set(_COMPARISON_FILES) if config.get("comparison") else set()
    return {*_ALWAYS, *names, *(["claims.md", "claims.csv"] if config.get("claims") else [])}


def earlier_files(folder: Path) -> set[str]:
    """Name the files of the run that is in `folder`, none of which may stand beside new results."""
    with suppress(InputError, OSError, ValueError, TypeError, AttributeError), settled(folder):
        if _is_ours(folder):
            return {name for name in files_of(stored_config(folder)) if (folder / name).is_file()}
    return set()


def require_usable(folder: Path, config: Mapping[str, Any] | None = None) -> None:
    """Refuse now what `Results.save` could not or should not do later."""
    with settled(folder):
        names = [] if _is_ours(folder) else sorted(files_of(config or {}))
        taken = [name for name in names if (folder / name).exists()]
    if taken:
        raise InputError(f"the results would overwrite {folder / taken[0]}; choose another --out")
    try:
        probe_folder(folder)
    except OSError as error:
        raise InputError(
            f"cannot write to {folder}: {error.strerror}; choose another --out"
        ) from error


def _is_ours(folder: Path) -> bool:
    stored = folder / CONFIG
    return stored.is_file() and stored.read_bytes().startswith(CONFIG_HEADER.encode())


def stored_config(folder: Path) -> Any:
    return yaml_text.parse((folder / CONFIG).read_text(encoding="utf-8"), str(folder / CONFIG))[0]
