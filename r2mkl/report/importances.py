"""Which views and columns matter, from a model's importances on held-out rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2mkl.core.text import printable
from r2mkl.core.types import Array, Floats
from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.folder import IMPORTANCES
from r2mkl.report.table import Table
from r2mkl.report.wording import listed

GAIN_NOTE = (
    "The gain is the rise in squared error on held-out rows when a view or column is shuffled, in "
    "per cent of the label's variance. Pure noise stays under the noise level 99 times in 100."
)
USEFUL, UNCLEAR, USELESS = "useful", "unclear", "adds nothing"
_MOST_LISTED = 15
_CLEAR_TREND = 0.5  # a correlation


@dataclass(frozen=True)
class Ranking:
    """The views or the columns, as `kind` says, of one `classifier`.

    `rows` has their `name`, `gain`, `noise`, `useful`, `share`, `direction` and `verdict`, the best
    first.
    """

    classifier: str
    kind: str
    rows: pd.DataFrame

    def named(self, verdict: str) -> list[str]:
        return self.rows["name"][self.rows["verdict"] == verdict].tolist()

    @property
    def leading(self) -> pd.DataFrame:
        return self.rows[:_MOST_LISTED]


def rankings_of(results: Results) -> list[Ranking]:
    return [
        Ranking(classifier, kind, _ranked(entry, kind))
        for classifier, entry in results.panels.get(IMPORTANCES, {}).items()
        for kind in ("view", "column")
        if f"{kind}_name" in entry
    ]


def _ranked(entry: Entry, kind: str) -> pd.DataFrame:
    parts = ("name", "gain", "noise", "useful", "share")
    rows = pd.DataFrame({part: entry[f"{kind}_{part}"] for part in parts}).assign(direction="")
    is_near = (rows["gain"] > rows["noise"] / 2) & (rows["noise"] > 0)
    rows["verdict"] = np.select([rows["useful"], is_near], [USEFUL, UNCLEAR], USELESS)
    for column in np.flatnonzero(rows["useful"]) if kind == "column" else ():
        words = _direction(entry["directions"][column], entry["classes"])
        rows.loc[column, "direction"] = "by category" if entry["is_category"][column] else words
    return rows.sort_values(["useful", "gain"], ascending=False, kind="stable")


def _direction(trends: Floats, classes: Array) -> str:
    """Say what higher values go with, given their correlation with each class's score."""
    rising, falling = trends.argmax(), trends.argmin()
    if trends[rising] > _CLEAR_TREND:
        return f"higher favours {classes[rising]}" if len(classes) else "higher raises it"
    if trends[falling] < -_CLEAR_TREND:
        return f"lower favours {classes[falling]}" if len(classes) else "higher lowers it"
    return "not monotone"


def importance_finding(rankings: list[Ranking]) -> str:
    """Say which of the first classifier's views and columns count, and which views add nothing."""
    by_kind = {each.kind: each for each in reversed(rankings)}
    if not (columns := by_kind.get("column")):
        return ""
    model, views = columns.classifier, by_kind.get("view")
    if useful := columns.named(USEFUL):
        about_columns = f"{_subject('column', useful, 'help')} {model}"
    else:
        about_columns = f"no single column clearly does more for {model} than noise would"
    if views is None:
        return printable(f"On held-out rows, {about_columns}.")
    return printable(f"On held-out rows, {_about_views(views)}. Taken one by one, {about_columns}.")


def _about_views(views: Ranking) -> str:
    clauses = []
    if useful := views.named(USEFUL):
        clauses.append(f"{_subject('view', useful, 'help')} {views.classifier}")
    if useless := views.named(USELESS):
        clauses.append(f"{_subject('view', useless, 'add')} nothing that can be told from noise")
    return "; ".join(clauses) or f"no view clearly helps {views.classifier}"


def _subject(kind: str, names: list[str], verb: str) -> str:
    if len(names) > 1:
        return f"the {kind}s {listed(names, most=5)} {verb}"
    return f"the {kind} {names[0]} {verb}s"


def importance_table(ranking: Ranking) -> Table:
    has_useful, shown = bool(ranking.named(USEFUL)), ranking.leading
    cells = {
        ranking.kind.title(): shown["name"],
        "Verdict": shown["verdict"],
        "Direction": shown["direction"],
        "Gain (%)": [f"{100 * gain:z.2f}" for gain in shown["gain"]],
        "Noise level (%)": [f"{100 * noise:.2f}" for noise in shown["noise"]],
        "Share (%)": [f"{100 * share:.1f}" if has_useful else "" for share in shown["share"]],
    }
    frame = pd.DataFrame({name: list(own) for name, own in cells.items() if any(own)})
    notes = [
        GAIN_NOTE,
        "A gain above that level is useful, one above half of it is unclear, and any other adds "
        "nothing that these samples can show.",
    ]
    if len(shown) < len(ranking.rows):
        notes.append(f"These are {len(shown)} of the {len(ranking.rows):,} in {IMPORTANCES}.csv.")
    return Table(
        title=f"Which {ranking.kind}s does {ranking.classifier} need?",
        header=list(frame),
        rows=frame.to_numpy().tolist(),
        n_labels=3 if "Direction" in frame else 2,
        notes=notes,
    )


def importance_numbers(results: Results) -> pd.DataFrame | None:
    """Give a line for each view and column. Gains are shares of the variance, from 0 to 1."""
    frames = [
        pd.DataFrame({"classifier": each.classifier, "kind": each.kind, **each.rows})
        for each in rankings_of(results)
    ]
    return pd.concat(frames) if frames else None
