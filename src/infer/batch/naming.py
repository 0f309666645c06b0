"""Signal points' names and coordinates, from the names of their files."""

import math
import operator
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from infer.errors import InputError
from infer.stats.grid.result import Coordinates
from infer.workspace.faults import some

# File names write 1.5 as 1p5. A dash is a minus sign only where it cannot be a separator.
_UNSIGNED = r"\d+(?:[.p]\d+)?(?:[eE][-+]?\d+)?"
NUMBER = rf"(?:(?<![^\W_])-)?{_UNSIGNED}"
MOST_FIELDS = 12

_SUFFIXES = re.compile(r"(\.(json|ya?ml|xml|hs3|txt|dat|card|gz))+$", re.IGNORECASE)
_PATCH_WORD = re.compile(r"^patch[._-](?=.)|(?<=.)[._-]patch$", re.IGNORECASE)
_UNIT = re.compile(r"[_-]?([kmgt]ev|[numc]m|[fpn]s)(?![a-z])", re.IGNORECASE)
_WORD_AND_NUMBER = re.compile(rf"([^\W\d_]*)([_=.-]??)({NUMBER})")


def point_names(paths: Sequence[str]) -> dict[str, str]:
    """The file of each point. A name is what differs of the folders, and the file's bare name."""
    folders = [os.path.dirname(os.path.abspath(path)) for path in paths]  # noqa: PTH100, PTH120
    stems = [_PATCH_WORD.sub("", _SUFFIXES.sub("", Path(path).name)) for path in paths]
    top, by_folder = os.path.commonpath(folders), len(set(stems)) == 1 < len(set(folders))
    files: dict[str, str] = {}
    for path, folder, stem in zip(paths, folders, stems, strict=True):
        parts = Path(folder).relative_to(top).parts
        name = "/".join(parts if by_folder and parts else (*parts, stem))
        if files.setdefault(name, path) != path:
            raise InputError(f"{files[name]} and {path} are both the point {name!r}. Keep one.")
    return files


def as_coordinate(value: float | str) -> float | str:
    """A number if it reads as one."""
    if not isinstance(value, str):
        return float(value)
    if re.fullmatch(rf"\+?{NUMBER}|-?\.\d+", value.strip()):
        number = float(value.replace("p", "."))
        return number if math.isfinite(number) else value
    return value


def guessed_coordinates(names: Sequence[str]) -> dict[str, Coordinates]:
    """The numbers in the names, or none unless the names agree in all else.

    Other text can change what a number means, as in 800GeV and 1TeV, or kl2 and klm2.
    They are called after the words before them, as in m500_ctau0p1, or else x1, x2 and so on.
    """
    found = [_WORD_AND_NUMBER.findall(name) for name in names]
    if len({_WORD_AND_NUMBER.sub(r"\1 ", name).casefold() for name in names}) > 1:
        return {name: {} for name in names}
    words, columns = [], []
    for matches in zip(*found, strict=True):
        before, separators, numbers = zip(*matches, strict=True)
        if set(separators) == {"", "-"}:
            numbers = tuple(map(operator.add, separators, numbers, strict=True))
        # A fixed number inside a word, as in C1N2, belongs to the word.
        if len(set(numbers)) > 1 or separators[0] or not before[0]:
            words.append(before[0] if len(set(before)) == 1 else "")
            columns.append([as_coordinate(number) for number in numbers])
    if "" in words or len(set(words)) < len(words):
        words = [f"x{index + 1}" for index in range(len(words))]
    return {
        name: {word: column[row] for word, column in zip(words, columns, strict=True)}
        for row, name in enumerate(names)
    }


def matched_coordinates(pattern: str, files: Mapping[str, str]) -> dict[str, Coordinates]:
    """By a pattern such as `stop_{m1}_{m2}*`, on each point's name or on the end of its path."""
    pieces = re.split(r"(\{[^{}]+\}|\*+)", pattern)
    labels = [piece[1:-1] for piece in pieces[1::2] if piece.startswith("{")]
    if not labels or len(set(labels)) < len(labels) or len(pieces) // 2 > MOST_FIELDS:
        raise InputError(
            f"--pattern {pattern!r} must name each coordinate once, in braces, as in "
            f"'signal_{{mass}}_{{width}}', with at most {MOST_FIELDS} names and stars in all."
        )
    forms = [_expression(pieces, words) for words in ("", r"|[^\W\d_][^/]*?")]
    fitted = []
    for name, path in files.items():
        matches = (form.search(text) for form in forms for text in (name, Path(path).as_posix()))
        found = next(filter(None, matches), None)
        if found is None:
            raise InputError(
                f"--pattern {pattern!r} does not fit the point {name!r}. It must cover the whole "
                "name, and * stands for any text."
            )
        fitted.append(found)
    columns = {label: _column(fitted, group, label) for group, label in enumerate(labels, start=1)}
    return {
        name: {label: column[row] for label, column in columns.items()}
        for row, name in enumerate(files)
    }


def _column(fitted: Sequence[re.Match[str]], group: int, label: str) -> list[float | str]:
    units = {unit[1].casefold() for m in fitted if (unit := _UNIT.match(m.string, m.end(group)))}
    if len(units) > 1:
        raise InputError(f"The names give {label} in {some(sorted(units))}. Use one unit in all.")
    # As in M-500, a dash that follows a word in every name only separates.
    dashed = all(re.fullmatch(r"[^\W_]-", m.string[m.start(group) - 1 :][:2]) for m in fitted)
    return [as_coordinate(match[group][dashed:]) for match in fitted]


def _expression(pieces: Sequence[str], or_else: str) -> re.Pattern[str]:
    """`pieces` alternate between plain text and a name or a star."""
    parts = list(map(re.escape, pieces))
    for index in range(1, len(pieces), 2):
        # The pattern's own text has all the separators, so a dash after it can be a sign.
        number = rf"-?{_UNSIGNED}" if pieces[index - 1] else NUMBER
        # A number is taken whole, so that a star next to it cannot eat its digits.
        field = rf"((?<!\d)(?>{number}){or_else})"
        parts[index] = field if pieces[index].startswith("{") else "[^/]*?"
    return re.compile(f"(?:^|/){''.join(parts)}$")
