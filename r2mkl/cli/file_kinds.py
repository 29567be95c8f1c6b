"""Say what a file is, when it is given where another kind belongs."""

from collections.abc import Sequence
from pathlib import Path

from r2mkl.core.errors import InputError
from r2mkl.datasets.tables.names import split_name


def is_config(file: str) -> bool:
    from r2mkl.experiment.config.loading import CONFIG_SUFFIXES

    return file.lower().endswith(CONFIG_SUFFIXES)


def refuse_model(file: str) -> None:
    from r2mkl.persistence.model_file import is_model_file

    if is_model_file(file):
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
    from r2mkl.persistence.model_file import is_model_file

    if not is_model_file(model) and (found := next(filter(is_model_file, arguments), None)):
        raise InputError(f"the model comes first, as in `r2mkl predict {found} {model}`")
