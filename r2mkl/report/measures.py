"""What the report shows of each run, and how it writes those numbers."""

from dataclasses import dataclass
from math import floor, inf, log10

from r2mkl.experiment.metrics import METRICS, Metric
from r2mkl.experiment.results.files import Results


@dataclass(frozen=True)
class Measure:
    """A metric's `column` of the results, or that of the accuracy by the labels of a `folding`.

    Shares are shown in per cent, so a stored value is multiplied by `scale` before `text` gets it.
    """

    column: str
    metric: Metric
    sd_column: str
    decimals: int = 1
    folding: str = ""

    @property
    def scale(self) -> int:
        return 100 if self.metric.is_share else 1

    @property
    def mean_column(self) -> str:
        return f"{self.column}_percent" if self.metric.is_share else self.column

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.metric.title, self.folding)))

    @property
    def noun(self) -> str:
        """The title as it stands inside a sentence, where an abbreviation keeps its capitals."""
        title = self.title
        return title[0].lower() + title[1:] if title[1].islower() else title

    @property
    def learner(self) -> str:
        """What the rows that it measures are called."""
        return "regressor" if self.metric.for_numbers else "classifier"

    @property
    def unit(self) -> str:
        return "%" if self.metric.is_share else ""

    @property
    def limits(self) -> tuple[float, float]:
        """The least and the most that it can be, as shown: a share, a score or an error."""
        if self.metric.is_share:
            return 0, 100
        return (-inf, 1) if self.metric.sign > 0 else (0, inf)

    @property
    def axis_title(self) -> str:
        return self.with_unit(f"Test {self.noun}")

    def with_unit(self, title: str) -> str:
        return f"{title} (%)" if self.metric.is_share else title

    def in_per_cent(self, subject: str) -> str:
        return f"{subject} in per cent" if self.metric.is_share else subject

    def text(self, value: float, signed: bool = False) -> str:
        sign = "+" if signed else ""
        return f"{value:{sign}z.{self.decimals}f}"


def measures_of(results: Results) -> list[Measure]:
    """List what the report shows, with the main metric first."""
    measures = [
        Measure(name, METRICS[name], f"sd_{name}" if at else "sd", _decimals(results, name))
        for at, name in enumerate(results.metrics)
    ]
    return measures + [
        Measure(f"accuracy_{name}", METRICS["accuracy"], f"sd_{name}", folding=name)
        for name in results.foldings
    ]


def _decimals(results: Results, name: str) -> int:
    """Count the decimals to show: enough for three digits of an error in the target's unit."""
    if METRICS[name].is_share:
        return 1
    sizes = results.table[name].dropna()
    if METRICS[name].sign > 0 or not len(sizes) or not sizes.median():
        return 3
    return max(0, 2 - floor(log10(sizes.median())))
