"""Gather what the probes found into the panels of their figures."""

from collections.abc import Iterable

from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.config.coordinates import point_words
from r2mkl.experiment.execute import Executor
from r2mkl.experiment.plan.jobs import Choice
from r2mkl.experiment.plan.planner import Plan


def gather_panels(
    plan: Plan, choices: Iterable[Choice], executor: Executor
) -> dict[str, dict[str, Entry]]:
    """Return them by figure, then by the panel's title."""
    panels: dict[str, dict[str, Entry]] = {}
    titles = _pipeline_titles(plan)
    for task in plan.pipeline_probes:
        entry = {} if executor.error_of([task]) else executor.entry_of(task)
        if found := {name: array for name, array in entry.items() if name != "warnings"}:
            panels.setdefault(task.figure, {})[titles[task.needs[0]]] = found
    for choice in choices:
        if choice.probes and not executor.error_of(choice.tasks):
            columns = choice.row.columns
            point = point_words({axis: columns[axis] for axis in plan.axes})
            title = ", ".join([columns["classifier"], *point])
            for name, probe in choice.probes.items():
                panels.setdefault(name, {})[title] = executor.entry_of(probe)
    return panels


def _pipeline_titles(plan: Plan) -> dict[str, str]:
    """Name each encoding of the first split by its data set and the swept values that fix it."""
    points: dict[str, dict[str, object]] = {}
    for job in plan.jobs:
        if job.features.split.is_first:
            for row in job.rows:
                own = {axis: row.columns[axis] for axis in ("dataset", *plan.axes)}
                shared = points.get(key := job.features.task.key, own)
                points[key] = {axis: value for axis, value in shared.items() if own[axis] == value}
    return {key: ", ".join(point_words(point)) or "pipeline" for key, point in points.items()}
