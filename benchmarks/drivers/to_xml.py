"""Write a JSON workspace as HistFactory XML, for hist2workspace.

usage: to_xml.py WORKSPACE.json FOLDER
"""

import json
import sys
from pathlib import Path

from pyhf.writexml import writexml


def main(source: str, destination: str) -> None:
    # pyhf's writer needs yields as floats, and no settings for parameters that are not used.
    spec = json.loads(Path(source).read_bytes(), parse_int=float)
    used = {
        modifier["name"]
        for channel in spec["channels"]
        for sample in channel["samples"]
        for modifier in sample["modifiers"]
    }
    del spec["measurements"][1:]
    config = spec["measurements"][0]["config"]
    config["parameters"] = [entry for entry in config["parameters"] if entry["name"] in used]
    folder = Path(destination)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "top.xml").write_bytes(writexml(spec, folder, folder, "model"))


if __name__ == "__main__":
    main(*sys.argv[1:])
