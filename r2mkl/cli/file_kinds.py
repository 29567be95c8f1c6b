"""Say what a file is, when it is given where another kind belongs."""

from collections.abc import Sequence
from pathlib import Path
from zipfile import is_zipfile

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.names import split_name


def is_config(file: str) -> bool:
    return file.lower().endswith((".yaml", ".yml"))


def _is_model(file: str | Path) -> bool:
    if not (Path(file).is_file() and is_zipfile(file)):
        return False  # without the second that it takes to import the estimators
    from r2mkl.persistence.model_file import is_model_file

    return is_model_file(file)


def refuse_model(file: str) -> None:
    if _is_model(file):
        raise InputError(
            f"{file} is a model; apply it with `r2mkl predict {file} FILE...`, or look into it "
            "with `load_model` in Python"
        )


def require_data(arguments: Sequence[str]) -> None:
    for _, file in map(split_name, arguments):
        if is_config(file):
            raise InputError(
                f"{file} is a config; give it alone to `r2mkl run` or `r2mkl fit`. "
                f"`r2mkl run {file} --dry-run` shows what it reads"
            )
        refuse_model(file)


def require_model_first(model: Path, arguments: Sequence[str]) -> None:
    if not _is_model(model) and (found := next(filter(_is_model, arguments), None)):
        raise InputError(f"the model comes first, as in `r2mkl predict {found} {model}`")
