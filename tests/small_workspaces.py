"""Workspaces small enough to have closed forms."""


def modifier(name, kind, data=None):
    return {"name": name, "type": kind, "data": data}


def channel(signal, background, observed, modifiers=(), settings=()):
    samples = [
        {"name": "signal", "data": list(signal), "modifiers": [modifier("mu", "normfactor")]},
        {"name": "background", "data": list(background), "modifiers": list(modifiers)},
    ]
    return {
        "channels": [{"name": "sr", "samples": samples}],
        "observations": [{"name": "sr", "data": list(observed)}],
        "measurements": [{"name": "search", "config": {"poi": "mu", "parameters": list(settings)}}],
        "version": "1.0.0",
    }


def one_bin(signal, background, observed, error=None):
    """With an `error`, the background is measured in a sideband."""
    modifiers = [modifier("sideband", "shapesys", [error])] if error else []
    return channel([signal], [background], [observed], modifiers)
