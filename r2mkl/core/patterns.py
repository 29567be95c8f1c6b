"""Text parameters of a fixed form, which an error describes in words."""

import re

from pydantic import AfterValidator
from pydantic_core import PydanticCustomError


def matching(pattern: str, in_words: str) -> AfterValidator:
    """Annotate a `str` that `pattern` must match in full. `in_words` completes "must be"."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise PydanticCustomError("pattern", "Text should be {form}", {"form": in_words})
        return text

    return AfterValidator(check)
