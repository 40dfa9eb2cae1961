"""Which of two classes users mean by the positive one: the case, and not the control."""

import re

import numpy as np

_ABSENT = re.compile(
    r"n|f|-1?|0|false|neg(ative)?|healthy|normal|control|ctrl|benign|absent|well|ok|pass(ed)?"
    r"|alive|surviv(ed|or)|ham|legit(imate)?|genuine|inactive|wild ?type|wt|placebo"
    r"|(no|not|none|non)( .*)?|non.{4,}|.* (free|negative|control|normal)"
)
_PRESENT = re.compile(r"y|t|\+1?|1|yes|true|pos(itive)?|case|present|active|.* positive")
_CLEARLY_RARER = 2 / 3


def meant_as_positive(classes: np.ndarray, sizes: np.ndarray) -> int:
    """The place of the class whose name says so; or else of one that is clearly the rarer.

    Failing both, it is the second, as it is for numbers without a 1.
    """
    names = [re.sub(r"(?<=\w)[_-]+", " ", str(name).casefold()) for name in classes.tolist()]
    signs = [bool(_PRESENT.fullmatch(name)) - bool(_ABSENT.fullmatch(name)) for name in names]
    if signs[0] != signs[1]:
        return int(signs[1] > signs[0])
    return 0 if classes.dtype.kind not in "iuf" and sizes[0] < _CLEARLY_RARER * sizes[1] else 1
