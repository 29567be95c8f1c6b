"""Which folder gets a run's results, and what the files in it are called."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from r2mkl.core.files.file_set import locked
from r2mkl.experiment.cache.keys import digest
from r2mkl.experiment.config import yaml_text
from r2mkl.experiment.config.figures import figures_of, known_figures
from r2mkl.experiment.config.paths import CONFIG, pathless, portable
from r2mkl.experiment.results.manifest import MANIFEST, Manifest

TABLE, RECORD = "results.csv", "run.json"
PREDICTIONS, WEIGHTS, PERMUTATIONS = "predictions.npz", "weights.npz", "permutations.csv"
PAGE, CAPTIONS = "report.html", "captions.tex"
INDEX = "index.html"  # of a folder that holds results folders
IMPORTANCES = "importances"  # the stem of their files, and their key among a run's panels
CROSS_VALIDATION = "cv_"  # starts the names of the training rows' files, beside a test cohort's
_COMPUTING = ("dataset", "pipeline", "classifiers", "evaluation", "sweep")


def find_results(folder: Path) -> list[Path]:
    """Return `folder` if it holds results, and otherwise the nearest folders below it that do."""
    with locked(folder):
        if (folder / TABLE).is_file():
            return [folder]
    children = sorted(p for p in folder.glob("[!.]*") if p.is_dir() and not p.is_symlink())
    return [found for child in children for found in find_results(child)]


def default_folder(config: dict[str, Any], changed: bool) -> Path:
    """Return `results/<name>`, unless the config was `changed` or that folder holds another's."""
    folder, config = Path("results") / config["name"], _decisive(config)
    spellings = config, portable(config, folder)
    with locked(folder):
        holds_one = config_path(folder).is_file()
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


def result_files(config: Mapping[str, Any]) -> set[str]:
    """Name the files in which a run of `config` stores its results."""
    figures = known_figures(config.get("figures", []))
    names = {TABLE, RECORD, PREDICTIONS}
    names |= {f"{name}.npz" for name, spec in figures.items() if spec.probe}
    if figures_of("weights", figures):
        names.add(WEIGHTS)
    if figures_of("importances", figures):
        names.add(f"{IMPORTANCES}.npz")
    if config.get("evaluation", {}).get("permutations"):
        names.add(PERMUTATIONS)
    return _with_cross_validation(names, config)


def report_files(config: Mapping[str, Any]) -> set[str]:
    """Name the tables and figures that the report on a run of `config` has."""
    figures = known_figures(config.get("figures", []))
    names = {PAGE, CAPTIONS, "summary.csv", "summary.md", "summary.tex"}
    drawn = ["accuracy", *figures]
    names |= {f"{name}.csv" for name, spec in figures.items() if spec.numbers}
    if figures_of("weights", figures):
        names.add("kernel_weights.csv")
    if config.get("evaluation", {}).get("permutations"):
        names.add("permutation_test.csv")
    if config.get("claims"):
        names |= {"claims.md", "claims.csv"}
    if config.get("comparison"):
        names |= {"comparison.csv", "comparison_tests.csv", "predictions.csv"}
        if any({"views", "without"} & row.keys() for row in config.get("classifiers", {}).values()):
            drawn.append("views")
    if has_cohort(config):
        drawn.append("curves")
    names |= {f"{name}.{suffix}" for name in drawn for suffix in ("png", "pdf")}
    return _with_cross_validation(names, config)


def _with_cross_validation(names: set[str], config: Mapping[str, Any]) -> set[str]:
    return names | {CROSS_VALIDATION + name for name in names} if has_cohort(config) else names


def has_cohort(config: Mapping[str, Any]) -> bool:
    return bool(config.get("evaluation", {}).get("test_cohort"))


def cross_validation_config(config: dict[str, Any]) -> dict[str, Any]:
    """Return the config for the training rows alone, of one that has a test cohort."""
    return config | {"evaluation": config["evaluation"] | {"test_cohort": None}, "claims": []}


def config_path(folder: Path) -> Path:
    """Return the file that has the config of the run in `folder`."""
    manifest = Manifest.read(folder)
    return folder / (Path(manifest.config_file).name if manifest else CONFIG)


def stored_config(folder: Path) -> Any:
    path = config_path(folder)
    return yaml_text.parse(path.read_text(encoding="utf-8"), str(path))[0]


def config_as_run(folder: Path) -> dict[str, Any]:
    """Return the stored config, without any later edit to the settings that decide its numbers."""
    config, manifest = stored_config(folder), Manifest.read(folder)
    if manifest is None:
        return config
    as_run = yaml_text.parse(manifest.config, MANIFEST)[0]
    return config | {key: as_run[key] for key in _COMPUTING if key in as_run}
