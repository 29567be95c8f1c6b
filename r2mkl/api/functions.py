"""`r2mkl.run` and `r2mkl.compare`: the commands of those names, for Python."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from r2mkl.api.frames import FrameData
from r2mkl.api.result import Result, RunError
from r2mkl.api.running import RunOptions, carry_out, save_with_report
from r2mkl.core.errors import InputError
from r2mkl.core.plugins import PluginName, allowing
from r2mkl.experiment.config.loading import as_config
from r2mkl.experiment.config.schema import Config
from r2mkl.experiment.plan.data import Loader, load_data
from r2mkl.experiment.plan.planner import make_plan
from r2mkl.experiment.presets import OwnData


def run(
    config: Config | Mapping[str, Any] | str | PathLike[str],
    X: Any = None,
    y: Any = None,
    *,
    groups: Any = None,
    out: str | PathLike[str] | None = None,
    only: str | Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    plugins: PluginName | Iterable[PluginName] = (),
) -> Result:
    """Run an experiment, as the command `r2mkl run` does.

    Finished tasks are cached, so a second call computes only what has changed.

    Parameters
    ----------
    config : str, Path or dict
        A config file, the name of a shipped config, or a dict of what such a file holds. A dict
        may have estimator objects as its classifiers and pipeline steps.
    X : DataFrame, array of shape (n_samples, n_features) or dict of them, optional
        Rows to use in place of the config's `dataset`, as for `compare`.
    y : Series, array of shape (n_samples,) or str, optional
        Their labels, or the name of the column of `X` that has them.
    groups : Series, array of shape (n_samples,) or str, optional
        Their subjects, whose rows no split may part, or the name of that column.
    out : str or Path, optional
        The folder for the results and their report. Without it, none is written.
    only : str or list of str, default=()
        The classifiers to run, if not all.
    settings : dict, optional
        Changes to the config, by the keys of `--set`, such as `{"r2svm.C": 0.1, "folds": 5}`.
    jobs : int, optional
        How many processes share the cores. By default that follows from the tasks.
    scheduler : str, optional
        The address of a Dask cluster to run the tasks on, or "local" to start one.
    plugins : str, Path or list of them, default=()
        The Python files or installed libraries whose classes the config may name.

    Returns
    -------
    Result
        The tables as data frames, and the figures.

    Raises
    ------
    InputError
        If the config or the data is at fault.
    RunError
        If any task failed. Its `result` has the rows of the others.

    See Also
    --------
    compare : Compare the usual methods on a table, with no config.
    fit_model : Train one classifier of a config on all rows.

    Examples
    --------
    >>> import r2mkl
    >>> from sklearn.naive_bayes import GaussianNB
    >>> config = {"dataset": "wine", "classifiers": {"bayes": GaussianNB(), "majority": {}}}
    >>> result = r2mkl.run(config, settings={"folds": 3})
    >>> result.table.groupby("classifier")["accuracy"].mean().round(1).to_dict()
    {'bayes': 1.0, 'majority': 0.4}
    """
    options = _options(only, settings, jobs, scheduler)
    with allowing(plugins):
        if X is None:
            if y is not None or groups is not None:
                raise InputError("y and groups go with X; a config's own data has its own")
            return _result(as_config(config), options, load_data, out)
        frames = FrameData.of(X, y, groups)
        return _result(_on_frames(config, frames), options, frames.load, out, "r2mkl.run")


def compare(
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    test: Any = None,
    classifiers: Mapping[str, Any] | None = None,
    only: str | Sequence[str] = (),
    target: Literal["auto", "classes", "number"] = "auto",
    columns: Mapping[str, Sequence[Any]] | None = None,
    permutations: int | None = None,
    out: str | PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    plugins: PluginName | Iterable[PluginName] = (),
) -> Result:
    """Compare the usual methods and your own on a table, as the command `r2mkl compare` does.

    All get the same folds, and are tuned within each. The result says which method leads, whether
    it beats the baseline and the others, and which views and columns matter.

    Parameters
    ----------
    X : DataFrame, array of shape (n_samples, n_features) or dict of them
        The features, which may be categories and have gaps. A dict has a frame for each view. Those
        are joined on their index, and a sample may lack a view.
    y : Series, array of shape (n_samples,) or str
        The classes or numbers to predict, or the name of the column of `X` that has them. A Series
        is joined on its index, and an array follows the rows of the first view.
    groups : Series, array of shape (n_samples,) or str, optional
        The subjects, whose rows no split may part, or the name of their column.
    test : tuple, optional
        A test cohort, as `(X, y)` or `(X, y, groups)`. Everything is chosen on the other rows, and
        the cohort is scored once.
    classifiers : dict, optional
        Further methods by name. Each is an estimator object, or a config's entry such as
        `{"type": estimator, "C": {"tune": [1, 10]}}`. They get imputed, standardised columns.
    only : str or list of str, default=()
        The methods to run, if not all. Those of `classifiers` always run.
    target : {"auto", "classes", "number"}, default="auto"
        What `y` holds, where its values leave room for doubt.
    columns : dict, optional
        Lists of columns under the keys "categorical", "confounds", "drop" and "as_is", and the
        marks of a gap under "missing", as in a config's `dataset`.
    permutations : int, optional
        Add a permutation test with this many shuffles of the labels.
    out : str or Path, optional
        The folder for the results and their report. Without it, none is written.
    settings : dict, optional
        Changes to the config, by the keys of `--set`, such as `{"folds": 10}`.
    jobs : int, optional
        How many processes share the cores. By default that follows from the tasks.
    scheduler : str, optional
        The address of a Dask cluster to run the tasks on, or "local" to start one.
    plugins : str, Path or list of them, default=()
        The Python files or installed libraries whose classes `classifiers` may name.

    Returns
    -------
    Result
        The finding, the tables as data frames, and the figures.

    Raises
    ------
    InputError
        If an argument or the data is at fault.
    RunError
        If any task failed. Its `result` has the rows of the others.

    See Also
    --------
    run : Run any config.

    Examples
    --------
    >>> import r2mkl
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> result = r2mkl.compare(X, y, classifiers={"bayes": GaussianNB()}, only="majority")
    >>> result.summary["classifier"].tolist()
    ['majority', 'bayes']
    """
    options = _options(only, settings, jobs, scheduler)
    if not isinstance(classifiers, Mapping | None):
        raise InputError('classifiers must be a dict by name, such as {"mine": estimator}')
    if options.only:
        options = replace(options, only=[*options.only, *(classifiers or ())])
    frames = FrameData.of(X, y, groups, test)
    dataset = {**(columns or {}), **frames.dataset(), "target": target}
    with allowing(plugins):
        own = OwnData.read(dataset, frames.groups, frames.load)
        config = own.comparison(classifiers, permutations)
        return _result(config, options, own.load, out, "r2mkl.compare")


def _options(
    only: str | Sequence[str],
    settings: Mapping[str, Any] | None,
    jobs: int | None,
    scheduler: str | None,
) -> RunOptions:
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, or None to let the tasks decide; got {jobs}")
    return RunOptions(
        settings=[f"{key}={_as_yaml(key, value)}" for key, value in (settings or {}).items()],
        only=[only] if isinstance(only, str) else list(only),
        jobs=jobs,
        scheduler=scheduler,
    )


def _as_yaml(key: str, value: Any) -> str:
    try:
        return json.dumps(value, default=lambda array: array.tolist())
    except AttributeError:
        raise InputError(f"settings: {key} must be plain data; put objects in the config") from None


def _on_frames(config: Any, frames: FrameData) -> Config:
    """Return `config` with the `frames` as its data set."""
    written = dict(config) if isinstance(config, Mapping) else as_config(config).model_dump()
    evaluation = {**written.get("evaluation", {}), "groups": frames.groups}
    own_keys = written.get("dataset", {})
    if not isinstance(own_keys, Mapping) or "source" in own_keys:  # those are for other data
        own_keys = {}
    if frames.groups is None:
        evaluation = written.get("evaluation", {})
    return as_config(
        written | {"dataset": {**own_keys, **frames.dataset()}, "evaluation": evaluation}
    )


def _result(
    config: Config,
    options: RunOptions,
    load: Loader,
    out: str | PathLike[str] | None,
    caller: str = "",
) -> Result:
    """Run `config`. `caller` is the function to name as the way to repeat a run on frames."""
    folder = None if out is None else Path(out)
    results = carry_out(make_plan(options.applied_to(config), load), options, folder)
    if caller:
        command = f"{caller}(...)  # in Python, on data frames"
        results = replace(results, record=results.record | {"command": command})
    if folder is not None:
        save_with_report(results, folder)
    if not results.succeeded:
        raise RunError("; ".join(results.errors), Result(results))
    return Result(results)
