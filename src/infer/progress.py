"""How a long computation says how far it is, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar

Advance = Callable[[int], None]
"""Called with the number of steps finished since the last call."""
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)
_rehearsing = ContextVar("rehearsing", default=False)


class _EndOfRehearsal(BaseException):
    pass


def task(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """Announce a piece of work: `with task("Toys", n) as advance: ...; advance(done)`."""
    listener = _listener.get()
    return listener(description, total) if listener else nullcontext(lambda steps: None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the tasks announced in this block to `listener`, or with None to nobody."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def fitting_starts() -> None:
    """Called before every fit. A rehearsal ends here."""
    if _rehearsing.get():
        raise _EndOfRehearsal


@contextmanager
def rehearsal() -> Iterator[None]:
    """Run the block up to its first fit, which is as far as inputs are read and checked."""
    token = _rehearsing.set(True)
    try:
        with listening(None), suppress(_EndOfRehearsal):
            yield
    finally:
        _rehearsing.reset(token)
