import re
from typing import Any

_SECRET_NAME = re.compile(
    r"pass_?(word|wd|phrase|code)|(^|_)(pwd|secret|token|salt)(_|$)|(api|access|private)_?key",
    re.IGNORECASE,
)
_SECRET_CLASS = re.compile("Password|Secret|Encrypted")


def is_secret(field: Any) -> bool:
    """Whether the name or the class of a model's field, or of a bound field, suggests a secret."""
    return bool(_SECRET_NAME.search(field.name) or _SECRET_CLASS.search(type(field).__name__))
