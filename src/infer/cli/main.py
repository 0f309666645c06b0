"""The entry point: start quickly, run one command, and turn every ending into an exit status."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
# What a shell reports for a process that SIGINT or SIGPIPE ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


def run(arguments: Sequence[str]) -> int:
    """Run a command line in this process and return its exit status."""
    import click

    from infer import progress
    from infer.cli.discovery import root
    from infer.cli.messages import report
    from infer.errors import InferError, InputError

    bars = None
    if sys.stderr.isatty():
        from infer.output.terminal import ProgressBars

        bars = ProgressBars()
    try:
        with progress.listening(bars), root().make_context("infer", list(arguments)) as context:
            context.command.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except InferError as error:
        report("Error", str(error))
        return error.exit_status
    except UnicodeEncodeError as error:
        # Python passes on an argument's undecodable bytes, which no output file can hold.
        text = error.object[max(error.start - 20, 0) : error.end + 20]
        report("Error", f"An argument is not UTF-8 text, near {text!r}. Retype or rename it.")
        return InputError.exit_status
    except MemoryError:
        report("Error", "The job needs more memory than this process can have.")
        return 1
    return 0


def main() -> NoReturn:
    # The matrices are small, so threads cost more than they give; --jobs uses the other cores.
    if not any(name in os.environ for name in THREAD_SETTINGS):
        os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    # Imports and workspaces make many objects and no garbage.
    gc.set_threshold(200_000, 10, 10)
    # A library's warning, such as a font's missing letter, without the source line.
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        status = INTERRUPTED
    except OSError as error:
        status = PIPE_CLOSED if isinstance(error, BrokenPipeError) else 1
        if status != PIPE_CLOSED:
            print(f"Error: {error}", file=sys.stderr)
        # Python flushes standard output once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()
    sys.exit(status)
