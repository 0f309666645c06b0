"""The package's exceptions. Each message names the cause and the remedy."""

from collections.abc import Iterable


class InferError(Exception):
    """Base of every error that infer raises on purpose."""

    exit_status = 1


class InputError(InferError):
    """A file or an option is wrong."""

    exit_status = 2


class OtherToysError(InputError):
    """A toy folder is of another model or seed. `key` stands for those that were asked for."""

    key = ""


class FitError(InferError):
    """The input is valid, but no trustworthy number came of it."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence offering the known names nearest to a wrong one, with a leading space, or ''."""
    import difflib

    near = difflib.get_close_matches(name, list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
