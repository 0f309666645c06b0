import json

import pyhf
import pytest

from infer.workspace.combine import combine
from infer.workspace.edit import convert, prune, rename
from infer.workspace.read import read_analysis
from tests.small_workspaces import channel, modifier
from tests.workspace.examples import changed, example, pyhf_log_likelihood, refusal, write
from tests.workspace.formats.helpers import deviance, model_of, yields

SETTINGS = "measurements/0/config/parameters"


def settings(edited):
    return {s["name"]: s for s in edited.to_dict()["measurements"][0]["config"]["parameters"]}


def other_year(tag="b"):
    local = {name: f"{name}_{tag}" for name in ("fake_rate", "shape")}
    return rename(example(), channels={"*": f"*_{tag}"}, modifiers=local).to_dict()


@pytest.mark.parametrize("name", ["w.json", "w.yaml", "w.yml.gz"])
def test_conversion_keeps_the_digest_that_patchsets_need(tmp_path, name):
    document = changed("observations/0/data/0", 49)
    convert(document).save(tmp_path / name)
    convert(tmp_path / name).save(tmp_path / "back.json")
    back = json.loads((tmp_path / "back.json").read_text())
    assert pyhf.utils.digest(back) == pyhf.utils.digest(document)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"channels": ["C*"]}, {"channels": ["CR"]}),
        ({"channels": ["SR"], "keep": True}, {"channels": ["CR"]}),
        ({"samples": ["fak?s"]}, {"samples": ["fakes"]}),
        ({"modifiers": ["jet*", "lumi"]}, {"modifiers": ["jet_scale", "lumi"]}),
        ({"modifier_types": ["staterror"]}, {"modifier_types": ["staterror"]}),
    ],
)
def test_pruning_agrees_with_pyhf(ours, theirs):
    assert prune(example(), **ours).to_dict() == dict(pyhf.Workspace(example()).prune(**theirs))


def test_pruning_refuses_to_leave_nothing_or_match_nothing():
    assert "No sample would be left in 'CR'" in refusal(prune, example(), samples=["top"])
    assert "No channel would be left" in refusal(prune, example(), channels=["*"])
    assert "Did you mean 'jet_scale'" in refusal(prune, example(), modifiers=["jet_scal"])


def test_pruning_can_mend_a_fault():
    broken = changed("channels/0/samples/1/modifiers/0/data/lo", -1)
    assert read_analysis(prune(broken, modifier_types=["normsys"]))
    assert "negative" in refusal(prune, broken, channels=["CR"])


def test_a_staterrors_settings_follow_its_bins():
    document = changed(f"{SETTINGS}/-", {"name": "mc", "sigmas": [0.1, 0.2, 0.3, 0.4, 0.5]})
    assert settings(prune(document, channels=["CR"]))["mc"]["sigmas"] == [0.4, 0.5]
    moved = rename(document, channels={"CR": "ZR"}, modifiers={"mc": "stat"})
    assert settings(moved)["stat"]["sigmas"] == [0.4, 0.5, 0.1, 0.2, 0.3]
    assert pyhf_log_likelihood(moved.to_dict(), {"stat": [1.2, 0.9, 1.1, 1, 0.8]}) == pytest.approx(
        pyhf_log_likelihood(document, {"mc": [1.1, 1, 0.8, 1.2, 0.9]})
    )


def test_renaming_agrees_with_pyhf():
    names = {"channels": {"SR": "CR", "CR": "SR"}, "samples": {"top": "ttbar"}}
    ours = rename(example(), **names, modifiers={"*_*e": "*-*", "mu": "k"}, measurements={"*": "m"})
    modifiers = {"jet_scale": "jet-scal", "fake_rate": "fake-rat", "mu": "k"}
    theirs = pyhf.Workspace(example()).rename(
        **names, modifiers=modifiers, measurements={"search": "m"}
    )
    assert ours.to_dict() == dict(theirs)


def test_a_glob_leaves_lumi_and_leftover_settings_stay_without_effect():
    document = changed(f"{SETTINGS}/-", {"name": "old_shape", "fixed": True})
    assert list(settings(rename(document, modifiers={"*": "old_*"}))) == ["lumi"]


def test_renaming_into_a_clash_is_refused():
    assert "is repeated" in refusal(rename, example(), channels={"SR": "CR"})
    assert "Only a normsys" in refusal(rename, example(), modifiers={"shape": "mu"})
    assert "more *" in refusal(rename, example(), modifiers={"mu": "*"})


def test_combining_gives_pyhfs_likelihood():
    documents = [example(), other_year("b"), other_year("c")]
    theirs, *others = map(pyhf.Workspace, documents)
    for other in others:
        theirs = pyhf.Workspace.combine(theirs, other, join="outer")
    ours = combine(documents)
    assert pyhf_log_likelihood(ours.to_dict()) == pytest.approx(
        pyhf_log_likelihood(theirs), abs=1e-10
    )
    assert ours.notes == [
        "The workspaces share 3 modifiers, now fully correlated: 'jet_scale', 'lumi', 'mu'."
    ]


def test_combining_published_workspaces_gives_pyhfs_likelihood(shared):
    paths = [shared / "workspaces" / f"sbottom-{region}.json" for region in "ac"]
    left, right = (pyhf.Workspace(json.loads(path.read_text())) for path in paths)
    theirs = pyhf.Workspace.combine(left, right, join="outer")
    assert pyhf_log_likelihood(combine(paths).to_dict()) == pytest.approx(
        pyhf_log_likelihood(theirs)
    )


def test_labels_and_separate_make_independent_copies():
    alone = prune(example(), modifiers=["lumi"]).to_dict()
    assert "--label" in refusal(combine, [alone, alone])
    both = combine([alone, alone], labels=["a", "b"], separate=["*"]).to_dict()
    first = {"jet_scale": 0.7, "shape": 1.1, "fake_rate": 0.9, "mc": 1.02}
    values = {"mu": 0.5} | {f"{name}_a": value for name, value in first.items()}
    assert pyhf_log_likelihood(both, values) == pytest.approx(
        pyhf_log_likelihood(alone, {"mu": 0.5} | first) + pyhf_log_likelihood(alone, {"mu": 0.5})
    )


def test_a_label_cannot_merge_two_modifiers():
    second = rename(other_year(), modifiers={"shape_b": "jet_scale_1"})
    assert "'jet_scale_1'" in refusal(combine, [example(), second], separate=["jet_scale"])


def test_no_setting_is_lost_or_leaks_in_a_combination():
    second = changed("measurements/0/name", "another", other_year())
    changed(f"{SETTINGS}/-", {"name": "shape_b", "fixed": True}, second)
    changed(f"{SETTINGS}/-", {"name": "fake_rate", "fixed": True}, second)
    changed(f"{SETTINGS}/-", {"name": "mc", "fixed": True}, second)
    changed(f"{SETTINGS}/-", {"name": "jet_scale", "fixed": True}, second)
    combined = combine([example(), second])
    assert set(settings(combined)) == {"lumi", "shape_b", "mc_2", "jet_scale"}
    assert "Only some of the workspaces fix 'jet_scale'" in combined.warnings[0]


def test_contradictions_need_a_choice():
    documents = [example(), changed(f"{SETTINGS}/0/sigmas", [0.03], other_year())]
    assert "sigmas is [0.02] in one and [0.03] in another" in refusal(combine, documents)
    assert settings(combine(documents, prefer="first"))["lumi"]["sigmas"] == [0.02]
    assert settings(combine(documents, prefer="last"))["lumi"]["sigmas"] == [0.03]
    documents = [example(), rename(other_year(), modifiers={"mu": "k"})]
    assert "different parameters of interest" in refusal(combine, documents)
    assert combine(documents, poi="k").workspace.measurements[0].config.poi == "k"
    assert "no modifier is named 'z'" in refusal(combine, documents, poi="z")


def test_edits_carry_the_extensions():
    document = example() | {"version": "infer-1", "groups": {"jets": ["jet_scale"], "mc": ["mc"]}}
    document["channels"][0]["edges"] = [0, 1, 5]
    edited = rename(prune(document, modifiers=["mc"]), modifiers={"jet_scale": "jes"}).workspace
    assert (edited.groups, edited.channels[0].edges) == ({"jets": ["jes"]}, [0, 1, 5])
    assert (
        prune(document, channels=["SR"], modifiers=["jet_scale", "mc"]).workspace.version == "1.0.0"
    )


def test_two_luminosities_can_stay_apart():
    second = changed(f"{SETTINGS}/0/sigmas", [0.03], other_year())
    both = model_of(combine([example(), second], separate=["lumi"]))
    parts = [(example(), 1.05), (second, 0.92)]
    assert deviance(both, {"lumi": 1.05, "lumi_2": 0.92}) == pytest.approx(
        sum(deviance(model_of(part), {"lumi": lumi}) for part, lumi in parts)
    )


CARD = "bin z\nobservation 9\nbin z z\nprocess s b\nprocess 0 1\nrate 1 8\n"


def test_a_cards_lumi_and_ranges_are_no_obstacle(tmp_path):
    card = rename(write(tmp_path / "c.txt", CARD + "lumi lnN 1.5 -"), modifiers={"r": "mu"})
    first = changed(f"{SETTINGS}/-", {"name": "mu", "bounds": [[0, 10]]})
    both = combine([first, card])
    assert settings(both)["mu"]["bounds"] == [[0, 20]]
    assert yields(model_of(both), lumi=1.1, lumi_2=1)[[0, -1]] == pytest.approx([51.5, 9.5])


def test_a_flat_nuisance_cannot_remove_anothers_constraint(tmp_path):
    card = write(tmp_path / "c.txt", CARD + "jet_scale lnU - 2")
    assert "different kinds of constraint" in refusal(combine, [example(), card], poi="mu")


def test_a_patched_workspace_reads_back_without_its_patch(tmp_path):
    document = example() | {"version": "infer-1", "groups": {"free": ["shape", "mu"]}}
    made = convert(document, patches=[[{"op": "remove", "path": "/channels/1"}]])
    assert "pyhf cannot read" in made.save(tmp_path / "w.json")[0]
    analysis = read_analysis(tmp_path / "w.json")
    assert (analysis.workspace.groups, analysis.leftover_data) == ({"free": ["mu"]}, [])


def test_a_merge_that_fixes_a_parameter_says_so():
    rates = [modifier(name, "normsys", {"hi": 1.1, "lo": 0.9}) for name in "ab"]
    document = channel([5], [50], [50], rates[:1], [{"name": "a", "fixed": True}])
    document["channels"][0]["samples"][0]["modifiers"].append(rates[1])
    [warning] = rename(document, modifiers={"a": "b"}).warnings
    assert "fix or constrain 'a'" in warning
