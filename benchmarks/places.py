"""Where the benchmarks find their inputs and keep what they make."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
DRIVERS = HERE / "drivers"
CACHE = HERE / "cache"
SHARED = Path(os.environ.get("INFER_SHARED", HERE.parent.parent / "shared")).resolve()

# The arguments of make_workspace.py: channels, bins, backgrounds, systematics and seed.
SYNTHETIC = {
    "synth702": (20, 25, 6, 200, 0),
    "synth5502": (100, 50, 6, 500, 0),
    "many-bins": (2, 500, 4, 10, 1),
    "many-systematics": (2, 5, 8, 800, 2),
    "many-channels": (300, 1, 3, 50, 3),
}


def workspace_path(name: str) -> Path:
    """A synthetic workspace, made on first use; ./PATH in the project; or PATH in `SHARED`."""
    if name.startswith("./"):
        return HERE.parent / name
    if name not in SYNTHETIC:
        return SHARED / name
    shape = [str(number) for number in SYNTHETIC[name]]
    path = CACHE / f"synthetic-{'-'.join(shape)}.json"
    if not path.exists():
        CACHE.mkdir(exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_bytes(
            subprocess.check_output([sys.executable, HERE / "make_workspace.py", *shape])
        )
        partial.replace(path)
    return path
