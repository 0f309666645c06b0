import pytest

import infer
from infer.workspace.display import ChannelLook, SampleLook, read_display
from tests.diagnostic_workspaces import regions


@pytest.fixture
def read(tmp_path):
    def call(text, document=None):
        path, model = tmp_path / "display.yaml", infer.load(document or regions())
        path.write_text(text, encoding="utf-8")
        return read_display(path, model.channels, model.parameters.names)

    return call


def test_later_entries_override_globs_and_the_workspace(read):
    document = {**regions(), "version": "infer-1"}
    document["channels"][1] |= {"edges": [0, 1, 5], "axis_label": "x"}
    found = read(
        "channels:\n  '*': {log: true, label: any}\n  SR: {label: 2018, bins: [1, '>1']}\n"
        "groups: {Top: to*}\nsamples: {Top: {colour: steelblue}}\nparameters: {k: $k_t$}\n",
        document,
    )
    assert found.channels["SR"] == ChannelLook("2018", "x", [0, 1, 5], ["1", ">1"], True)
    assert found.channels["CR"] == ChannelLook(label="any", log=True)
    assert found.shown_as == {"top": "Top", "signal": "signal"}
    assert found.samples["Top"] == SampleLook(colour="steelblue")
    assert found.parameters == {"k": "$k_t$"} and len(found.digests) == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("version: 2", "Upgrade"),
        ("channels: {SRR: {label: x}}", "'SR'"),
        ("channels: {SR: {edges: [0, 1]}}", "3 edges"),
        ("channels: {SR: {edges: [0, 2, 1]}}", "ascending"),
        ("channels: {SR: {bins: [a]}}", "2 labels"),
        ("samples: {top: {color: red}}", "colour"),
        ("samples: {top: {colour: reddish}}", "not a colour"),
        ("samples:\n  top:\n    colour: #ff0000\n", "colour"),
        ("groups: {a: [top], b: ['t*']}", "in the groups"),
        ("groups: {signal: [top]}", "name of a sample"),
        ("groups: {a: [top]}\nsamples: {top: {label: x}}", "that group"),
        ("parameters: {nope: x}", "No parameter"),
        ("- 1", "mapping"),
    ],
)
def test_faults_name_the_file_and_the_cause(read, text, words):
    with pytest.raises(infer.InputError) as refusal:
        read(text)
    assert "display.yaml" in str(refusal.value) and words in str(refusal.value)
