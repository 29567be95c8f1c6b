"""How the results were measured, in words, from their config and run record."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from r2mkl.core.text import counted
from r2mkl.experiment.config.schema import BRANCHING
from r2mkl.experiment.config.values import is_tuned
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.folder import cross_validation_config
from r2mkl.report.measures import measures_of
from r2mkl.report.summary import Summary
from r2mkl.report.table import Table
from r2mkl.report.wording import listed

_MOST_LISTED = 12


def protocol_of(results: Results, summary: Summary) -> dict[str, list[str]]:
    """Give paragraphs by topic, without the topics about which the results say nothing."""
    config, record = results.config, results.record
    topics = {
        "Data": [*map(_data, record.get("data", [])), *_target(results)],
        "Source": [_settings(config.get("dataset", {})).removeprefix("source ")],
        "Pipeline": [_pipeline(config.get("pipeline", []), summary.main.learner)],
        "Sweep": [_settings(config.get("sweep", {}))],
        "Splits": [_splits(results)],
        "Repeated rows": summary.repeats,
        "Tuning": [_tuning(results, summary)],
        "Uncertainty": [_uncertainty(results, summary)],
        "Caveats": [f"{text[0].upper()}{text[1:]}." for text in summary.caveats],
        "Software": [", ".join(map(" ".join, record.get("versions", {}).items()))],
        "Plugins": [
            f"{module}, with the SHA-256 digest {digest}"
            for module, digest in record.get("plugins", {}).items()
        ],
        "Run": [_run(record)],
    }
    return {topic: texts for topic, texts in topics.items() if any(texts)}


def classifiers_table(results: Results) -> Table | None:
    rows = [
        [name, str(own.get("type", name)), _settings({k: v for k, v in own.items() if k != "type"})]
        for name, own in results.config.get("classifiers", {}).items()
    ]
    notes = ["Settings that are not listed have their defaults."]
    title = f"{_learner(results).title()}s"
    return Table(title, ["Name", "Type", "Settings"], rows, 3, notes) if rows else None


def _learner(results: Results) -> str:
    return measures_of(results)[0].learner


def _data(data: Mapping[str, Any]) -> str:
    n_rows, *shape = data["shape"]
    size = f" of {' by '.join(f'{side:,}' for side in shape)} values" if shape else ""
    views = [f"{name} ({width:,})" for name, width in data.get("views", {}).items()]
    parts = f", in the views {listed(views, most=_MOST_LISTED)}" if views else ""
    return f"{data['name']}: {n_rows:,} rows{size}{parts}. Fingerprint {data['fingerprint'][:12]}."


def _target(results: Results) -> list[str]:
    targets = dict.fromkeys(tuple(run.test.classes.tolist()) for run in results.predictions if run)
    return [
        f"{len(own):,} classes: {listed(map(str, own))}." if own else "The target is a number."
        for own in targets
    ]


def _settings(settings: Mapping[str, Any]) -> str:
    return "; ".join(f"{key} {_value(value)}" for key, value in settings.items())


def _value(value: Any) -> str:
    if is_tuned(value):
        return f"tuned over {_value(value['tune'])}"
    if isinstance(value, dict):
        return f"({_settings(value)})"
    if isinstance(value, list):
        rest = f" and {len(value) - _MOST_LISTED:,} more" if len(value) > _MOST_LISTED else ""
        return ", ".join(map(_value, value[:_MOST_LISTED])) + rest
    return value if isinstance(value, str) else json.dumps(value)


def _pipeline(steps: Sequence[Mapping[str, Any]], learner: str) -> str:
    if not steps:
        return f"None: {learner}s get the values as they are."
    return f"{_steps(steps)}. Every step is fitted on a split's training rows only."


def _steps(steps: Sequence[Mapping[str, Any]]) -> str:
    words = []
    for kind, params in (item for step in steps for item in step.items()):
        if kind == BRANCHING:
            branches = (f"{view}: {_steps(own) or 'as it is'}" for view, own in params.items())
            words.append(f"views [{' | '.join(branches)}]")
        else:
            words.append(f"{kind} ({_settings(params)})" if params else kind)
    return " → ".join(words)


def _splits(results: Results) -> str:
    if results.cross_validation:
        training = _splits(
            replace(results.cross_validation, config=cross_validation_config(results.config))
        )
        return (
            f"The training rows alone choose the leading method, by {training} Each method is then "
            "tuned and trained on all training rows, and predicts the test cohort once."
        )
    if results.is_of_cohort:
        return "The saved model predicts every labelled row, and nothing is fitted."
    if not (evaluation := results.config.get("evaluation")):
        return ""
    repeats, seed = counted(evaluation.get("repeats", 1), "repeat"), evaluation.get("seed", 0)
    sentences = [
        f"{repeats} of {_scheme(evaluation)}, from seed {seed}.",
        f"All {_learner(results)}s get the same splits.",
    ]
    if all(sizes := [_range(results, column) for column in ("n_train", "n_test")]):
        sentences.append("Each trains on {} rows and tests on {}.".format(*sizes))
    return " ".join([*sentences, *_dependence(results)])


def _scheme(evaluation: Mapping[str, Any]) -> str:
    if folds := evaluation.get("folds"):
        return f"{folds}-fold cross-validation"
    if share := evaluation.get("test_size"):
        return f"a random split that holds out {100 * share:g}% of the rows"
    return "the publisher's split, or a random one where the data has none"


def _dependence(results: Results) -> list[str]:
    """Say which rows the splits keep together."""
    described = [data.get("grouped_by") for data in results.record.get("data", [])]
    groups = dict.fromkeys(filter(None, [results.config["evaluation"].get("groups"), *described]))
    if groups:
        return [f"Rows with the same {listed(groups, 'or')} stay on one side of every split."]
    if any(each and each.test.groups is not None for each in results.predictions):
        return ["The rows of one subject or sample stay on one side of every split."]
    return ["No groups were given, so rows are taken to be independent."]


def _range(results: Results, column: str) -> str:
    if column not in results.table or (values := results.table[column].dropna()).empty:
        return ""
    return " to ".join(dict.fromkeys(f"{end:,.0f}" for end in (values.min(), values.max())))


def _tuning(results: Results, summary: Summary) -> str:
    if results.table["chosen"].isna().all():
        return "Nothing was tuned."
    evaluation = results.config.get("evaluation", {})
    if share := evaluation.get("validation_size"):
        how = f"on a held-out {100 * share:g}% of each split's training rows"
    elif folds := evaluation.get("validation_folds"):
        how = f"in {folds}-fold cross-validation within each split's training rows"
    else:
        how = "on the publisher's validation rows, or else by cross-validation of the training rows"
    text = f"Hyperparameters are chosen by {summary.main.noun}, {how}."
    if evaluation.get("tune_each_point") is False:
        text += " One choice serves a whole sweep."
    return f"{text} Test rows have no part in it."


def _uncertainty(results: Results, summary: Summary) -> str:
    if not results.config.get("comparison"):
        return summary.spread_note
    if results.table["classifier"].is_unique:
        return (
            "The jackknife leaves out a block of test rows at a time, with their groups whole. A "
            "share gets Wilson's interval for as many independent rows as have that variance. "
            "Intervals cover the draw of the test rows, and not that of the training rows."
        )
    return (
        "Splits share training rows, so the variance of a mean over k splits is taken as "
        "(1/k + test rows / other rows) times the variance between them, after Nadeau and Bengio. "
        "That is an approximation, and it covers new rows from the same source only: another "
        "site or year can differ by more."
    )


def _run(record: Mapping[str, Any]) -> str:
    if not (hardware := record.get("hardware")):
        return ""
    machine = f"{hardware['system']} with {counted(hardware['cores'], 'core')}"
    return f"Finished on {record['finished'][:10]}, on {machine}."
