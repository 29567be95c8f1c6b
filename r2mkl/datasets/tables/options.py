"""What a user can say about a file, where its contents leave room for doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import Field

from r2mkl.core.errors import InputError, unknown
from r2mkl.core.parameters import check_params, matching, parameter_names
from r2mkl.core.text import option

# Remedies that several messages offer.
HEADER_OR_NOT = (
    f"{option('header', 'true', '--header')} or {option('header', 'false', '--no-header')}"
)
IF_TURNED = (
    f"if the columns are the subjects, set {option('transpose', 'true', '--transpose FILE')}"
)
KEEP_MARKS = option("missing", '[""]', "--missing ''")
NAME_ENCODING = f"name its encoding with {option('encoding')}, such as cp1252, or save it as UTF-8"

Decimal: TypeAlias = Literal[".", ","]
Lines: TypeAlias = Annotated[int, Field(ge=0)]
Marks: TypeAlias = Sequence[str | float]
Separator: TypeAlias = Annotated[
    str, matching(r'[^"\r\n]|\\t|tab|whitespace', "one character, tab or whitespace")
]
Target: TypeAlias = Literal["auto", "classes", "number"]


@dataclass(frozen=True)
class Format:
    """How a file was saved, in the keys of `load.table`. Its contents tell whatever is None."""

    header: bool | None = None
    header_rows: Lines | None = None
    separator: Separator | None = None
    decimal: Decimal | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    skip: Lines | None = None
    skip_footer: Lines | None = None
    transpose: bool = False
    missing: Marks | None = None

    def __post_init__(self) -> None:
        check_params(self)

    @property
    def given(self) -> dict[str, Any]:
        """The keys that are not left to the contents."""
        return {key: value for key, value in asdict(self).items() if value is not None}

    @property
    def is_named(self) -> bool | None:
        """Whether the file is said to have a header."""
        return self.header if self.header_rows is None else self.header_rows > 0


@dataclass(frozen=True)
class Input:
    """A file to read, and the name of its view."""

    name: str
    path: str
    format: Format
    is_kernel: bool = False
    frame: Any = None  # a data frame in place of the file, which `path` then only names

    @classmethod
    def from_config(
        cls, name: str, keys: Mapping[str, Any], shared: Format, extra: Sequence[str] = ()
    ) -> Self:
        """Read `{path: ...}` with any keys of `Format`, which override the `shared` ones."""
        own = parameter_names(Format)
        for key in keys:
            if key not in (valid := ["path", "frame", *own, *extra]):
                raise InputError(f"{name}: {unknown('key', key, valid)}")
        if not isinstance(keys.get("path"), str):
            raise InputError(f"{name} needs the key 'path', with the name of a file")
        if not isinstance(is_kernel := keys.get("kernel", False), bool):
            raise InputError(f"{name}: kernel must be true or false; got {is_kernel!r}")
        changes = {key: keys[key] for key in own if key in keys}
        return cls(name, keys["path"], replace(shared, **changes), is_kernel, keys.get("frame"))


@dataclass(frozen=True)
class Roles:
    """The columns that are not plain features, as the user names them."""

    label: str | None = None
    id: str | None = None
    groups: str | None = None
    drop: Sequence[str] = ()
    confounds: Sequence[str] = ()
    categorical: Sequence[str] = ()
    as_is: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        single = filter(None, [self.label, self.id, self.groups])
        return [*single, *self.drop, *self.confounds, *self.categorical, *self.as_is]
