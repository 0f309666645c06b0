"""A Bayesian upper limit from NumPyro's NUTS on pyhf's likelihood, which shares no code with infer.

usage: with_numpyro.py TASK WORKSPACE.json SETTINGS_JSON

Every parameter is flat within its bounds, so that the constraint terms act as priors. Sampling
goes on until the limit's Monte Carlo error is below `precision` times the limit.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pyhf
from numpyro.diagnostics import effective_sample_size
from numpyro.distributions import Uniform
from numpyro.infer import MCMC, NUTS, init_to_value

WARM_UP = 300
ROUND = 500


def quantile_with_error(draws: np.ndarray, level: float) -> tuple[float, float]:
    limit = np.quantile(draws, level)
    effective = effective_sample_size((draws <= limit)[None].astype(float))
    spread = 2 * np.sqrt(level * (1 - level) / effective)
    low, high = np.quantile(draws, np.clip([level - spread, level + spread], 0, 1))
    return float(limit), float(high - low) / 4


def bayes(model: Any, data: Any, precision: float, seed: int = 0) -> dict[str, Any]:
    config = model.config
    init = jnp.array(config.suggested_init(), dtype=float)
    free = np.flatnonzero(~np.array(config.suggested_fixed()))
    low, high = np.array(config.suggested_bounds(), dtype=float).T
    low[config.poi_index] = 0.0

    def posterior() -> None:
        values = numpyro.sample("values", Uniform(low[free], high[free]))
        numpyro.factor("likelihood", model.logpdf(init.at[free].set(values), data)[0])

    kernel = NUTS(posterior, init_strategy=init_to_value(values={"values": init[free]}))
    sampler = MCMC(kernel, num_warmup=WARM_UP, num_samples=ROUND, progress_bar=False)
    key, column = jax.random.PRNGKey(seed), list(free).index(config.poi_index)
    draws = np.empty(0)
    while True:
        sampler.run(key)
        sampler.post_warmup_state = sampler.last_state
        key = sampler.last_state.rng_key
        draws = np.append(draws, sampler.get_samples()["values"][:, column])
        limit, error = quantile_with_error(draws, 0.95)
        print(f"{len(draws)} draws: {limit:.4g} +- {error:.2g}", file=sys.stderr, flush=True)
        if len(draws) >= 3 * ROUND and error < precision * limit:
            return {"observed": limit, "error": error, "mean": draws.mean(), "sd": draws.std()}


def main(task: str, path: str, settings: str) -> None:
    numpyro.enable_x64()
    pyhf.set_backend("jax")
    workspace = pyhf.Workspace(json.loads(Path(path).read_bytes()))
    model = workspace.model()
    data = jnp.array(workspace.data(model), dtype=float)
    start = time.perf_counter()
    answer = {"bayes": bayes}[task](model, data, **json.loads(settings))
    print(json.dumps({"answer": answer, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main(*sys.argv[1:])
