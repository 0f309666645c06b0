"""Time one expression of infer's Python API, with the model loaded, and print its result.

usage: with_infer.py EXPRESSION WORKSPACE REPEATS SHORT_SECONDS

The expression sees `infer`, the `workspace` path and, if it names one, the `model`.
"""

import sys
import time

import msgspec

import infer
from infer.stats.load import load


def main(expression: str, workspace: str, repeats: str, short_seconds: str) -> None:
    code = compile(expression, "<benchmark>", "eval")
    best = float("inf")
    for _ in range(int(repeats)):
        names = {"infer": infer, "workspace": workspace}
        if "model" in code.co_names:
            # Loaded anew each time, so that no fit is remembered from the repeat before.
            names["model"] = load(workspace)
        start = time.perf_counter()
        result = eval(code, names)
        best = min(best, time.perf_counter() - start)
        if best > float(short_seconds):
            break
    answer = result if isinstance(result, msgspec.Struct) else None
    print(msgspec.json.encode({"answer": answer, "seconds": best}, enc_hook=repr).decode())


if __name__ == "__main__":
    main(*sys.argv[1:])
