"""What a config claims about its results. `r2mkl.report.claims` puts that to the test."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.params import Positive
from r2mkl.experiment.columns import PUBLISHED_AXES, axis_columns
from r2mkl.experiment.values import expand
from r2mkl.experiment.yaml_text import Key


class Claim(BaseModel):
    """`classifier` either `beats` some others, or varies over its runs by an `sd_under` a limit.

    Loading turns `check_names` off once it has checked them. Whatever is made from that config,
    by `--only`, `--set` or `extends`, may then lack the claim's rows.
    """

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True
    )

    text: Annotated[str, Field(min_length=1)]
    """How the report words it."""
    classifier: str
    """The row that it is about."""
    beats: list[str] = []
    """The rows that it is more accurate than, at every sweep point."""
    sd_under: Positive | None = None
    """In place of `beats`: a limit, in points, on the standard deviation over repeats and folds."""
    where: dict[str, Any] = {}
    """Only these values of `dataset`, `n_codes`, `train_per_class`, `max_features` or an axis."""
    check_names: bool = True
    """If false, the config may lack these rows and columns. A stored `config.yaml` has it so."""

    @field_validator("beats", mode="before")
    @classmethod
    def _one_rival(cls, beats: Any) -> Any:
        return [beats] if isinstance(beats, str) else beats

    def faults(self) -> Iterator[tuple[Key, str]]:
        """Yield what is wrong in any config, each with its path inside the claim."""
        if bool(self.beats) == (self.sd_under is not None):
            yield (), "a claim needs either beats or sd_under"
        if self.classifier in self.beats:
            yield ("beats",), f"{self.classifier} cannot beat itself"
        for column, values in self.where.items():
            try:
                expand(values)
            except InputError as error:
                yield ("where", column), str(error)

    def faults_in(
        self, classifiers: Mapping[str, Any], sweep: Mapping[str, Any]
    ) -> Iterator[tuple[Key, str]]:
        """Yield those faults, and the names that a config with these sections does not know."""
        yield from self.faults()
        if not self.check_names:
            return
        swept = sweep.get("classifiers", [])
        sections = [classifiers, *(swept if isinstance(swept, list) else [swept])]
        names = [str(name) for each in sections for name in _keys(each)]
        rivals = {("beats", index): name for index, name in enumerate(self.beats)}
        for key, name in [(("classifier",), self.classifier), *rivals.items()]:
            if name not in names:
                yield key, unknown("classifier", name, names)
        columns = ["dataset", *PUBLISHED_AXES, *axis_columns(sweep).values()]
        for column in self.where:
            if column not in columns:
                yield ("where", column), unknown("column", column, columns)
        for dotted, column in axis_columns(sweep).items():
            # The names of data sets are known only once they are read.
            if column in self.where and column != "dataset":
                fixed = [params[column] for params in classifiers.values() if column in params]
                known = [*expand(sweep[dotted]), *fixed]
                for value in expand(self.where[column]):
                    if value not in known and str(value) not in (*map(str, known), "tuned"):
                        yield ("where", column), unknown(column, value, map(str, known))


def _keys(section: Any) -> list[Any]:
    return list(section) if isinstance(section, Mapping) else [section]
