"""The files that a new analysis starts from."""

from pathlib import Path

from infer.errors import InputError
from infer.files import write_files
from infer.workspace.document import PathLike
from infer.workspace.sources import DEFAULT_NAMES
from infer.workspace.write import Edited, dump

WORKSPACE_NAME = "workspace.yaml"
CONFIG_NAME = "run.yaml"

WORKSPACE = """\
# A search with a two-bin signal region, and a control region that measures the background.
# Put in your own numbers, then try `infer check`, `infer fit` and `infer limit`.
#
# A sample's `data` are its expected events in each bin. Its modifiers change them:
#   normfactor   a free factor                          data: null
#   shapefactor  a free factor for each bin             data: null
#   normsys      a factor, at +1 and -1 sigma           data: {hi: 1.1, lo: 0.9}
#   histosys     the yields, at +1 and -1 sigma         data: {hi_data: [...], lo_data: [...]}
#   staterror    MC statistics, shared in a channel     data: the uncertainty of each bin, in events
#   shapesys     one sample's own error in each bin     data: the uncertainty of each bin, in events
#   lumi         the luminosity; see the settings below data: null
# Modifiers with one name are one parameter, wherever they stand.
version: 1.0.0

channels:
  - name: signal_region
    samples:
      - name: signal
        data: [4.0, 7.5]
        modifiers:
          - {name: mu, type: normfactor, data: null}
          - {name: lumi, type: lumi, data: null}
          - {name: signal_efficiency, type: normsys, data: {hi: 1.08, lo: 0.92}}
      - name: background
        data: [42.0, 15.0]
        modifiers:
          - {name: background_norm, type: normfactor, data: null}
          - name: energy_scale
            type: histosys
            data: {hi_data: [44.0, 16.5], lo_data: [40.2, 13.7]}
          - {name: staterror_signal_region, type: staterror, data: [1.8, 1.1]}
  - name: control_region
    samples:
      - name: background
        data: [310.0]
        modifiers:
          - {name: background_norm, type: normfactor, data: null}

# The events seen. While you are blind, leave these out and pass --asimov.
observations:
  - {name: signal_region, data: [45, 17]}
  - {name: control_region, data: [322]}

measurements:
  - name: search
    config:
      poi: mu  # the parameter of interest
      # Settings, where the defaults will not do: inits, bounds, fixed. Only lumi has no defaults.
      parameters:
        - {name: lumi, auxdata: [1.0], sigmas: [0.02], inits: [1.0], bounds: [[0.9, 1.1]]}
"""

CONFIG = """\
# `infer run run.yaml` does these tasks, and saves their results in the output folder.
version: 1
output: results
workspaces: [workspace.yaml]
tasks:
  - command: fit{blind}
    formats: [md]  # besides JSON
  - command: limit
    options: {{cl: 0.95{also_blind}}}  # any option of the command line
    formats: [md, pdf]
"""


def init(
    folder: PathLike = ".", workspace: Edited | None = None, *, force: bool = False
) -> list[Path]:
    """Write a workspace, by default a commented starter, and a run config for it.

    Without `force`, no file is replaced.
    """
    folder = Path(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder. Give a table of yields with --table.")
    blind = workspace is not None and not workspace.workspace.observations
    config = CONFIG.format(
        blind="\n    options: {asimov: true}" * blind, also_blind=", asimov: true" * blind
    )
    content = WORKSPACE.encode() if workspace is None else dump(workspace.workspace, "yaml")
    files = {folder / WORKSPACE_NAME: content, folder / CONFIG_NAME: config.encode()}
    for path in (folder / name for name in (*DEFAULT_NAMES, CONFIG_NAME)):
        if path.exists() and not (force and path in files):
            advice = ", or replace it with --force" if path in files else ""
            raise InputError(f"{path} exists already. Choose another folder{advice}.")
    write_files(files)
    return list(files)
