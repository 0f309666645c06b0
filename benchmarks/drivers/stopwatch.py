"""Run a command and write its exit status, times and peak memory to a file as JSON.

usage: stopwatch.py REPORT.json TIMEOUT_SECONDS COMMAND...

This is a process of its own for two reasons. It can start inside an environment's launcher, whose
own start-up is then not timed. And a child's peak memory starts from that of its parent, which
must therefore be small.
"""

import contextlib
import json
import os
import signal
import sys
import time
from pathlib import Path


def main(report: str, timeout: str, *command: str) -> None:
    stopped = False

    def stop(*_: object) -> None:
        nonlocal stopped
        stopped = True
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)

    start = time.perf_counter()
    child = os.posix_spawnp(command[0], command, os.environ, setpgroup=0)
    for cause in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM):
        signal.signal(cause, stop)
    signal.setitimer(signal.ITIMER_REAL, float(timeout))
    _, status, usage = os.wait4(child, 0)
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    usage_record = {
        "status": os.waitstatus_to_exitcode(status),
        "stopped": stopped,
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "megabytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
    }
    Path(report).write_text(json.dumps(usage_record))


if __name__ == "__main__":
    main(*sys.argv[1:])
