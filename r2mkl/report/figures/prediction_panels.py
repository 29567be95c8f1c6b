"""Part the stored runs into panels, one for each classifier and sweep point."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from r2mkl.experiment.cache.store import Entry
from r2mkl.experiment.config.coordinates import point_words
from r2mkl.experiment.results.files import Results, point_of
from r2mkl.experiment.results.predictions import Prediction


@dataclass(frozen=True)
class Panel:
    """Something about one classifier at one sweep point."""

    classifier: str
    point: dict[str, Any]

    @property
    def title(self) -> str:
        return ", ".join([self.classifier, *point_words(self.point)])


@dataclass(frozen=True)
class PredictionPanel(Panel):
    arrays: Entry


P = TypeVar("P", bound=Panel)


def prediction_panels(
    results: Results, arrays_of: Callable[[Sequence[Prediction]], Entry]
) -> list[PredictionPanel]:
    return [
        PredictionPanel(runs["classifier"].iloc[0], point_of(runs, results.axes), arrays_of(own))
        for runs in results.runs_by_point()
        if (own := results.predictions_of(runs))
    ]


def thinned(panels: Sequence[P], limit: int) -> list[P]:
    """Keep about `limit`: each classifier's last point, and others evenly back to its first."""
    if len(panels) <= limit:
        return list(panels)
    places: dict[str, list[int]] = {}
    for place, panel in enumerate(panels):
        places.setdefault(panel.classifier, []).append(place)
    share = max(1, limit // len(places))
    kept = {own[round(at)] for own in places.values() for at in np.linspace(len(own) - 1, 0, share)}
    return [panels[place] for place in sorted(kept)]
