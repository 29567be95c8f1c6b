"""What `r2mkl.run` and `r2mkl.compare` return."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from r2mkl.api.running import save_with_report
from r2mkl.core.errors import TaskError
from r2mkl.experiment.results.files import Results
from r2mkl.experiment.results.writing import require_usable
from r2mkl.report.analysis import Analysis
from r2mkl.report.build import draw_figures, notebook_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result:
    """The tables and figures of a run. A notebook shows it as its report.

    Attributes
    ----------
    table : DataFrame
        What `results.csv` holds: a row for each classifier, sweep point, repeat and fold.
    summary : DataFrame
        The means and standard deviations of those rows, with shares in per cent.
    tables : dict of DataFrame
        Every table of the report, by the name of its CSV file, such as `comparison`.
    figures : dict of matplotlib.figure.Figure
        Every figure of the report, by the name of its file, such as `accuracy`. They are drawn when
        first asked for.
    finding : str
        What the run found, in a few sentences.
    config : dict
        The config that ran, with all changes applied.

    Examples
    --------
    >>> import r2mkl
    >>> result = r2mkl.run({"dataset": "iris", "classifiers": {"majority": {}}})
    >>> result.finding
    'The test accuracy is 33.3% (majority).'
    >>> list(result.figures)
    ['accuracy']
    """

    def __init__(self, results: Results) -> None:
        self._results = results

    @cached_property
    def _analysis(self) -> Analysis:
        return Analysis.of(self._results)

    @cached_property
    def table(self) -> pd.DataFrame:
        return self._results.table_as_read()

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        frames = {name: frame.reset_index(drop=True) for name, frame in self._analysis.frames()}
        return {"results": self.table} | frames

    @property
    def summary(self) -> pd.DataFrame:
        return self.tables["summary"]

    @cached_property
    def figures(self) -> dict[str, "Figure"]:
        return draw_figures(self._analysis)

    @property
    def finding(self) -> str:
        return self._analysis.finding

    @property
    def config(self) -> dict[str, Any]:
        return self._results.config

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the results and their report as `r2mkl run --out` does, and return the page's path.

        Parameters
        ----------
        folder : str or Path
            Where to write. Earlier results there move to a subfolder, and other files stay.

        Returns
        -------
        Path
            That of `report.html`.
        """
        folder = Path(folder)
        require_usable(folder, self.config)
        return Path(save_with_report(self._results, folder).page or folder)

    def __repr__(self) -> str:
        report = self._analysis.report()
        scores = pd.DataFrame(report.rows, columns=report.header).to_string(index=False)
        return "\n\n".join([self.finding, scores, "\n".join(report.notes)])

    def _repr_html_(self) -> str:
        return notebook_html(self._analysis)


class RunError(TaskError):
    """Some tasks of a run failed. `result` has the others' rows, and each failure's `error`."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result
