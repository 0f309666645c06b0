"""Workspaces for the tests of the diagnostics."""

from tests.small_workspaces import modifier

HOSTILE = ("<script>alert(1)</script>", "$x^$", "_a%b&c#{", "=1+1", "../../up/\\x")


def sample(name, data, *modifiers):
    return {"name": name, "data": list(data), "modifiers": list(modifiers)}


def normsys(name, size):
    return modifier(name, "normsys", {"hi": 1 + size, "lo": 1 / (1 + size)})


def workspace(channels, settings=()):
    """`channels` maps each name to its observations and samples."""
    return {
        "channels": [{"name": name, "samples": own} for name, (_, own) in channels.items()],
        "observations": [{"name": name, "data": list(n)} for name, (n, _) in channels.items()],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": list(settings)}}],
        "version": "1.0.0",
    }


def signal(*data):
    return sample("signal", data, modifier("mu", "normfactor"))


def regions(sr=(150, 95), cr=(1200,)):
    """A background of free size, measured in a control region without signal."""
    free = modifier("k", "normfactor")
    return workspace(
        {
            "CR": (cr, [sample("top", [1000], free)]),
            "SR": (sr, [signal(20, 30), sample("top", [100, 50], free, normsys("transfer", 0.1))]),
        }
    )


def hostile():
    """Every kind of name holds what some format would take for markup."""
    samples = [sample(name, [20, 10], normsys(name, 0.2)) for name in HOSTILE]
    return workspace({name: ([125, 90], [signal(10, 30), *samples]) for name in HOSTILE[::4]})
