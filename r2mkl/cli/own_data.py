"""The commands that take a user's files in place of a config: compare and fit."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from r2mkl.cli.file_kinds import is_config, require_data
from r2mkl.cli.running import experiment_options, run_config, training_options
from r2mkl.cli.table_options import pop_dataset, table_options
from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.names import split_name, view_name

if TYPE_CHECKING:
    from r2mkl.experiment.config.schema import Config
    from r2mkl.experiment.presets import OwnData


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@table_options
@click.option(
    "--test",
    "cohort",
    multiple=True,
    metavar="[NAME=]FILE",
    help="A test cohort's file for the view NAME. The cohort is scored once. Repeatable.",
)
@click.option(
    "--permutations",
    type=click.IntRange(min=1),
    metavar="N",
    help="Add a permutation test, which repeats the work on N shuffles. Use 19 or more.",
)
@experiment_options
def compare(
    files: Sequence[str], cohort: Sequence[str], permutations: int | None, **options: Any
) -> None:
    """Compare the methods on your own tables or folder of images, and write a report.

    Each FILE is a view; NAME=FILE names it. The results folder gets the config, to edit and run.
    """
    from r2mkl.cli.display import progress_bars

    with progress_bars():
        own = _own_data(files, options, cohort)
    asked = {name.strip() for listed in options["only"] for name in listed.split(",")}
    # A name such as sklearn.SVC adds that class. A view's name may have a dot too.
    classes: dict[str, Any] = {
        name: {} for name in sorted(asked - own.methods.keys()) if "." in name
    }
    run_config(own.comparison(classes, permutations), options, load=own.load)


@click.command()
@click.argument("files", nargs=-1, metavar="FILE...")
@table_options
@click.option(
    "--classifier",
    metavar="NAME",
    help="Such as linear, rbf, r2svm, gmkl or sklearn.SVC.  [default: auto_mkl, on tables]",
)
@click.option(
    "--out",
    "path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="MODEL",
    help="The file to write.",
)
@click.option("--probabilities", is_flag=True, help="Calibrate, so that predict gives them too.")
@training_options
def fit(
    files: Sequence[str], classifier: str | None, path: Path, probabilities: bool, **options: Any
) -> None:
    """Tune and train one classifier on all rows, and save it with its pipeline.

    FILE... are tables, or one folder of images or recordings, or one config.
    """
    from r2mkl.api.running import RunOptions
    from r2mkl.cli import display
    from r2mkl.core import compiling
    from r2mkl.experiment.fit import fit_model
    from r2mkl.experiment.plan.data import load_data
    from r2mkl.persistence.model_file import require_writable, save_model

    require_writable(path)
    with display.progress_bars(), compiling.noted():
        if config := _given_config(files, options):
            load = load_data
        else:
            own = _own_data(files, options)
            config, load = own.model(classifier), own.load
            click.echo(display.describe_data(own.loaded), err=True)
        run = RunOptions.of(options)
        config = run.applied_to(config)
        _require_storable(config, classifier)
        with run.workers(config) as workers:
            model = fit_model(
                config, classifier, probabilities=probabilities, workers=workers, load=load
            )
    save_model(model, path)
    display.show_model(model.about, path)


def _require_storable(config: "Config", classifier: str | None) -> None:
    """Ask for skops before the training, if the model will have parts from other libraries."""
    from r2mkl.persistence.outside import require_skops

    names = [name for name in config.classifiers if classifier in (None, name)]
    if not all(part.is_built_in for part in (*config.steps, *map(config.classifier, names))):
        require_skops()


def _own_data(
    files: Sequence[str], options: dict[str, Any], cohort: Sequence[str] = ()
) -> "OwnData":
    from r2mkl.experiment.presets import OwnData

    require_data([*files, *cohort])
    dataset, groups = pop_dataset(files, options)
    if cohort:
        dataset["test"] = _test_files(cohort, dataset)
    return OwnData.read(dataset, groups)


def _test_files(arguments: Sequence[str], dataset: dict[str, Any]) -> dict[str, Any]:
    """Return a config's `dataset.test`, where each file stands for the training file it names."""
    views = dataset.get("views") or {view_name(dataset["path"]): {}}
    files: dict[str, Any] = {}
    for name, path in map(split_name, arguments):
        if len(arguments) == 1 and (name is None or len(views) == 1):
            return {"path": path}
        if (name := name or view_name(path)) not in views or name in files:
            raise InputError(
                f"--test {path}: give each file once as NAME=FILE, where NAME is that of its "
                f"training file: {', '.join(views)}"
            )
        files[name] = {"path": path}
    return {"views": files}


def _given_config(files: Sequence[str], options: dict[str, Any]) -> "Config | None":
    from r2mkl.core.folders import shipped_configs
    from r2mkl.experiment.config.loading import load_config

    if len(files) != 1:
        return None
    is_shipped = files[0] in shipped_configs() and not Path(files[0]).exists()
    if not (is_shipped or is_config(files[0])):
        return None
    dataset, groups = pop_dataset(files, options)
    if (
        groups
        or dataset.keys() - {"source", "path", "label"}
        or dataset.get("label", "last") != "last"
    ):
        raise InputError("a config says how its data is read; change that there, or with --set")
    return load_config(files[0])
