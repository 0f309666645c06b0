"""Seeded random workspaces with every modifier type, and pyhf's view of them."""

import numpy as np
import pyhf


def random_workspace(seed, *, size=0.3, most_channels=3, most_bins=4):
    """`size` is the typical relative effect of a systematic. Some are one-sided."""
    rng = np.random.default_rng(seed)
    shared_bins = int(rng.integers(1, most_bins + 1))
    channels, observations = [], []
    for c in rng.permutation(rng.integers(1, most_channels + 1)):
        n_bins = shared_bins if rng.random() < 0.5 else int(rng.integers(1, most_bins + 1))
        scale = 10 ** rng.uniform(0.5, 3)
        samples = []
        for s in range(rng.integers(2, 5)):
            nominal = scale * rng.uniform(0.1, 1, n_bins) * (0.3 if s == 0 else 1)
            modifiers = [_modifier("mu", "normfactor")] if s == 0 else []
            for k in range(5):
                if rng.random() < 0.35:
                    hi, lo = np.exp(size * rng.normal(size=2))
                    modifiers.append(_modifier(f"syst{k}", "normsys", {"hi": hi, "lo": lo}))
                if rng.random() < 0.35:
                    hi, lo = (nominal * np.exp(size * rng.normal(size=(2, n_bins)) / 2)).tolist()
                    modifiers.append(
                        _modifier(f"syst{k}", "histosys", {"hi_data": hi, "lo_data": lo})
                    )
            errors = (
                nominal * rng.uniform(0.02, 0.3, n_bins) * (rng.random(n_bins) > 0.1)
            ).tolist()
            optional = [
                (0.5, _modifier(f"stat{c}", "staterror", errors)),
                (0.3, _modifier(f"shape{c}_{s}", "shapesys", errors)),
                (0.4, _modifier("lumi", "lumi")),
                (0.3 * (s == 1), _modifier("norm", "normfactor")),
                (0.3 * (s == 2 and n_bins == shared_bins), _modifier("free", "shapefactor")),
            ]
            modifiers += [modifier for chance, modifier in optional if rng.random() < chance]
            samples.append({"name": f"sample{s}", "data": nominal.tolist(), "modifiers": modifiers})
        background = np.sum([sample["data"] for sample in samples[1:]], axis=0)
        channels.append({"name": f"channel{c}", "samples": samples})
        observations.append({"name": f"channel{c}", "data": rng.poisson(background).tolist()})
    names = {m["name"] for c in channels for s in c["samples"] for m in s["modifiers"]}
    settings = [
        {"name": "lumi", "auxdata": [1.02], "sigmas": [0.03], "inits": [1], "bounds": [[0.8, 1.2]]},
        {"name": "syst0", "auxdata": [0.3], "inits": [0.1], "bounds": [[-4, 3]]},
        {"name": "syst1", "fixed": bool(rng.random() < 0.3), "inits": [0.4]},
    ]
    config = {"poi": "mu", "parameters": [s for s in settings if s["name"] in names]}
    return {
        "channels": channels,
        "observations": observations,
        "measurements": [{"name": "search", "config": config}],
        "version": "1.0.0",
    }


def _modifier(name, kind, data=None):
    return {"name": name, "type": kind, "data": data}


class Oracle:
    """pyhf's likelihood, as a function of infer's parameter vector."""

    def __init__(self, document, model):
        workspace = pyhf.Workspace(document, validate=False)
        self.pdf = workspace.model(validate=False)
        self.data = workspace.data(self.pdf)
        self.order = [model.parameters.names.index(name) for name in self.pdf.config.par_names]

    def twice_nll(self, x):
        return -2 * float(self.pdf.logpdf(np.asarray(x)[self.order], self.data)[0])
