import io
import sys
import time
from contextlib import contextmanager

from infer import progress
from infer.output import terminal


def test_a_listener_hears_only_within_its_block():
    heard = []

    @contextmanager
    def listener(description, total):
        yield lambda steps: heard.append((description, total, steps))

    with progress.listening(listener), progress.task("inside", 5) as advance:
        advance(2)
    with progress.task("outside", 5) as advance:
        advance(3)
    assert heard == [("inside", 5, 2)]


def on_a_terminal(monkeypatch):
    screen = io.StringIO()
    monkeypatch.setattr(screen, "isatty", lambda: True)
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    return screen


def test_after_a_long_wait_the_outermost_task_shows_at_once(monkeypatch):
    screen, bars = on_a_terminal(monkeypatch), terminal.ProgressBars()
    later = time.monotonic() + 60
    monkeypatch.setattr(time, "monotonic", lambda: later)
    with progress.listening(bars), progress.task("outer", 1), progress.task("inner", 1):
        assert "outer" in screen.getvalue()
    assert "inner" not in screen.getvalue()


def test_only_a_long_task_gets_a_bar(monkeypatch):
    screen = on_a_terminal(monkeypatch)
    with progress.listening(terminal.ProgressBars()):
        for description, delay in (("quick", 3600), ("[slow]", 0)):
            monkeypatch.setattr(terminal, "SECONDS_BEFORE_A_BAR", delay)
            with progress.task(description, 8) as advance:
                advance(3)
    assert "quick" not in screen.getvalue()
    assert "[slow]" in screen.getvalue()
    assert "3/8" in screen.getvalue()
    assert sys.stderr is screen
