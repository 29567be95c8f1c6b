"""Which tuned choices lie on the edge of their grid, so that a wider one might have done better."""

import json
from collections import Counter
from collections.abc import Iterable

import pandas as pd

EDGE_MARK = "†"
EDGE_WARNING = "Tuning chose the edge of a grid, so a wider grid might score higher"


def usual_edges(runs: pd.DataFrame) -> list[str]:
    """Name the edges, such as "highest C", that over half of one classifier's `runs` chose."""
    stored = runs["at_edge"].dropna() if "at_edge" in runs else ()  # version 0.1.0 stored none
    counts = Counter(f"{end} {name}" for each in stored for name, end in json.loads(each).items())
    return [edge for edge, count in counts.items() if count > len(runs) / 2]


def edges_by_method(edges: Iterable[tuple[str, str]]) -> str:
    """Write pairs of a method and an edge as "a (lowest C, highest width); b (highest C)"."""
    by_method: dict[str, list[str]] = {}
    for method, edge in dict.fromkeys(edges):
        by_method.setdefault(method, []).append(edge)
    return "; ".join(f"{method} ({', '.join(own)})" for method, own in by_method.items())
