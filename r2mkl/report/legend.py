"""What figures and typeset tables call a config's keys, and the one look that each method has."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Self

from r2mkl.core.text import counted
from r2mkl.experiment.config.coordinates import point_words
from r2mkl.experiment.results.files import Results

# Okabe and Ito's seven, and four more that are as far apart for every kind of colour blindness.
BLUE, RED, GREEN, PINK, ORANGE = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"
SKY, BLACK, BROWN, INDIGO = "#56B4E9", "#000000", "#7A4E1D", "#332288"
GREY, SILVER = "#666666", "#BBBBBB"
COLOURS = (BLUE, RED, GREEN, PINK, ORANGE, SKY, BLACK, BROWN, INDIGO, GREY, SILVER)
MARKERS = "os^vP<>X"


@dataclass(frozen=True)
class Look:
    """How a method is drawn. A variant has its parent's colour, and another marker and line."""

    colour: str
    marker: str
    line: str = "-"


_LOOKS = {
    "r2svm": Look(GREEN, "o"),
    "r2svm_cv": Look(GREEN, "s", "--"),
    "r2svm_finetuned": Look(GREEN, "*", "-."),
    "concatenation": Look(INDIGO, "<"),
    "deterministic": Look(BROWN, ">"),
    "linear": Look(ORANGE, "s"),
    "rbf": Look(PINK, "^"),
    "kernel_ridge": Look(PINK, "v", "--"),
    "dcn": Look(SKY, "v"),
    "dcn_finetuned": Look(SKY, "*", "-."),
    "gmkl": Look(RED, "o"),
    "uniform_gmkl": Look(RED, "s", "--"),
    "gmkl_approximate": Look(RED, "^", "-."),
    "gmkl_by_column": Look(RED, "v", "-."),
    "mkl": Look(BLUE, "s"),
    "uniform_mkl": Look(BLUE, "o", "--"),
    "mean_kernel": Look(BLUE, "^", "--"),
    "auto_mkl": Look(BLACK, "*"),
    "l1_logreg": Look(ORANGE, "^"),
    "elastic_net": Look(ORANGE, "v", "--"),
    "lp_svm": Look(BROWN, "v"),
    "sparse_svm": Look(INDIGO, "P"),
    "bahsic": Look(SKY, "<"),
    "adaboost": Look(GREY, ">"),
    "stumps": Look(SILVER, "X"),
    "baluja": Look(GREY, "P", "-."),
    "random_forest": Look(BROWN, "P"),
    "gradient_boosting": Look(INDIGO, "X"),
    "majority": Look(SILVER, "s"),
    "mean": Look(SILVER, "o"),
}
# Keys whose words are not their own parts, and the parts that are not written in small letters.
_PHRASES = {
    "linear": "linear SVM",
    "rbf": "RBF SVM",
    "r2svm_cv": "self-tuning R2SVM",
    "r2svm_finetuned": "fine-tuned R2SVM",
    "dcn_finetuned": "fine-tuned DCN",
    "gmkl_approximate": "approximate GMKL",
    "auto_mkl": "AutoMKL",
    "l1_logreg": "L1 logistic",
    "lp_svm": "LP-SVM",
    "majority": "majority class",
}
_PARTS = {
    part.lower(): part
    for part in (
        *("R2SVM", "SVM", "RBF", "DCN", "MKL", "GMKL", "BAHSIC", "AdaBoost", "Baluja"),
        *("SIFT", "HOG", "MR8", "NN", "Armijo", "SPG"),
    )
}
_KEY = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
# An axis's title, and the noun that its values count.
_AXES = {
    "n_layers": ("Layers", "layer"),
    "n_codes": ("Codebook size", "code"),
    "max_features": ("Features allowed", "feature"),
    "train_per_class": ("Training rows per class", ""),
    "dataset": ("Data set", ""),
}


@dataclass(frozen=True)
class Legend:
    """The `names` in words and the `looks` of a run's classifiers, by key, and its sweep's axes."""

    names: Mapping[str, str]
    looks: Mapping[str, Look]
    axes: Collection[str]

    @classmethod
    def of(cls, results: Results) -> Self:
        types = {key: results.type_of(key) for key in results.table["classifier"].unique()}
        names = {key: method_words(key, kind) for key, kind in types.items()}
        if len(set(names.values())) < len(names):
            names = {key: key for key in names}
        return cls(names, _looks(types), results.axes)

    def title(self, written: str) -> str:
        """Reword a panel's title: "r2svm, n_layers 10" becomes "R2SVM, 10 layers"."""
        return ", ".join(map(self._reworded, written.split(", ")))

    def at(self, classifier: str, point: Mapping[str, Any]) -> str:
        """Name a classifier at a sweep point."""
        return ", ".join([self.names[classifier], *map(self._reworded, point_words(point))])

    def _reworded(self, piece: str) -> str:
        axis, _, value = piece.partition(" ")
        is_setting = value and axis in self.axes
        return setting_words(axis, value) if is_setting else self.names.get(piece, piece)


def method_words(key: str, kind: str = "") -> str:
    """Word the key of a classifier of the type `kind`, without naming another method."""
    is_as_named = key.startswith(kind) or kind.endswith("_regressor")
    return _PHRASES[key] if key in _PHRASES and is_as_named else _spaced(key)


def axis_title(axis: str) -> str:
    return _AXES[axis][0] if axis in _AXES else _spaced(axis)


def setting_words(axis: str, value: object) -> str:
    if axis == "dataset":
        return str(value)
    title, noun = _AXES.get(axis, ("", ""))
    if noun and str(value).isdecimal():
        return counted(int(str(value)), noun)
    return f"{title.lower() or _spaced(axis)} {_spaced(str(value))}"


def _spaced(key: str) -> str:
    """Spell a key such as `uniform_gmkl` as words. Any other text stays as it was typed."""
    if not _KEY.fullmatch(key):
        return key
    return " ".join(_PARTS.get(part, part) for part in key.split("_"))


def _looks(types: Mapping[str, str]) -> dict[str, Look]:
    """Go by the key, or else by a type that no other row has, or else take an unused colour."""
    kinds = [kind.removesuffix("_regressor") for kind in types.values()]
    known = {
        key: _LOOKS.get(key) or _LOOKS[kind]
        for key, kind in zip(types, kinds, strict=True)
        if key in _LOOKS or (kind in _LOOKS and kinds.count(kind) == 1 and kind not in types)
    }
    spare = _spare_looks(known.values())
    return {key: known.get(key) or next(spare) for key in types}


def _spare_looks(taken: Iterable[Look]) -> Iterator[Look]:
    used = {look.colour for look in taken}
    colours = [colour for colour in COLOURS if colour not in used] or COLOURS
    markers = cycle(MARKERS)
    for line in cycle(("-", "--", "-.")):
        for colour in colours:
            yield Look(colour, next(markers), line)
