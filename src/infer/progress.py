"""How a long computation says how far it is, without knowing who listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
"""Called with the number of steps finished since the last call."""
Listener = Callable[[str, int | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("progress_listener", default=None)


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
