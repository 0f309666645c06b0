import math

import pytest

from infer.stats.check import check
from infer.workspace.check_settings import is_misspelling
from infer.workspace.read import read_analysis
from tests.workspace.examples import changed, example, modifier, refusal

TOP = "channels/0/samples/1"
SETTINGS = "measurements/0/config/parameters"

FAULTS = [
    ("channels/1/name", "SR", "channel name 'SR' is repeated"),
    (f"{TOP}/name", "fakes", "channel 'SR': the sample name 'fakes' is repeated"),
    (f"{TOP}/modifiers/-", modifier("mc", "staterror", [1, 1]), "staterror 'mc' is repeated"),
    ("observations/-", {"name": "CR", "data": [1, 2, 3]}, "observation of 'CR' is repeated"),
    ("measurements/-", example()["measurements"][0], "measurement name 'search' is repeated"),
    (f"{SETTINGS}/-", {"name": "lumi"}, "settings of 'lumi' are repeated"),
    (f"{TOP}/data", [1, 2, 3], "sample 'top' has 3 bins, but sample 'signal' has 2"),
    (f"{TOP}/modifiers/1/data/lo_data", [1], "histosys 'jet_scale': lo_data has 1 value"),
    (f"{TOP}/modifiers/2/data", [1], "staterror 'mc': data has 1 value"),
    ("observations/1/data", [1, 2], "channel 'CR': the observation has 2 values"),
    ("observations/1/name", "CR1", "'CR' has no observation. Add one with the channel's name. Did"),
    (f"{TOP}/data/1", math.nan, "sample 'top': the yield is nan in bin 1"),
    (f"{TOP}/modifiers/0/data/hi", math.inf, "normsys 'jet_scale': hi is inf"),
    (f"{TOP}/modifiers/1/data/hi_data/0", 1e200, "hi_data is 1e+200 in bin 0"),
    (f"{TOP}/data/0", 10**400, "too large"),
    ("observations/0/data/0", math.nan, "the observation is nan in bin 0"),
    ("observations/0/data/1", -1, "observed count is negative in bin 1"),
    (f"{TOP}/modifiers/0/data/lo", -0.1, "Write a 10% decrease as 0.9"),
    (f"{TOP}/modifiers/2/data/1", -1, "the uncertainty is negative in bin 1"),
    (f"{TOP}/modifiers/2/data/1", 1e-200, "over a factor 1e+50 apart in bin 1"),
    ("channels/1/samples/0/data/2", 0, "channel 'CR': there are events in bin 2"),
    (f"{TOP}/modifiers/0/name", "mu", "'mu' is used by a normfactor ('SR/signal') and a normsys"),
    (f"{TOP}/modifiers/-", modifier("fake_rate", "shapesys", [1, 1]), "'SR/top', 'SR/fakes'"),
    (f"{TOP}/modifiers/-", modifier("shape", "shapefactor"), "'SR' (2 bins), 'CR' (3 bins)"),
    (f"{TOP}/modifiers/-", modifier("mc[0]", "normfactor"), "named like a bin of 'mc'"),
    (f"{TOP}/modifiers/-", modifier("Lumi", "lumi"), "must be named 'lumi'"),
    (f"{TOP}/modifiers/0/type", "normsis", "unknown type 'normsis'. Did you mean 'normsys'"),
    (f"{TOP}/modifiers/0/data", {"hi": 1, "low": 1}, "unknown key 'low'. Did you mean 'lo'?"),
    (f"{TOP}/modifiers/0/data/interpolation", "lnN", "set the version to 'infer-1'"),
    (f"{TOP}/data", [], "sample 'top', data: the list is empty"),
    (f"{TOP}/data/0", True, "expected a number, found true"),
    ("version", "2.0.0", "version: '2.0.0' is not known"),
    ("measurements/0/config/poi", "mu1", "Did you mean 'mu'?"),
    (SETTINGS, [], "the lumi modifier has no default settings"),
    (f"{SETTINGS}/0/sigmas", None, "'sigmas' is missing"),
    (f"{SETTINGS}/0/sigmas", [0], "'sigmas' must be clearly above 0"),
    (f"{SETTINGS}/0/bounds", [[1.1, 0.9]], "reversed"),
    (f"{SETTINGS}/0/bounds", [[1, 1]], "leave no room"),
    (f"{SETTINGS}/0/bounds", [[0, math.inf]], "finite numbers"),
    (f"{SETTINGS}/0/inits", [2], "starting value 2 is outside the bounds [0.9, 1.1]"),
    (f"{SETTINGS}/-", {"name": "mu", "sigmas": [1]}, "a normfactor takes no 'sigmas'"),
    (f"{SETTINGS}/-", {"name": "mc", "inits": [1, 1]}, "the staterror has 5 parameters"),
    (f"{SETTINGS}/-", {"name": "fake_rate", "auxdata": [1, -1]}, "cannot be negative"),
    (f"{SETTINGS}/-", {"name": "jet_scael", "fixed": True}, "Did you mean 'jet_scale'?"),
    (f"{SETTINGS}/-", {"name": "mc[1]", "fixed": True}, "cannot name one bin"),
]
EXTENSION_FAULTS = [
    ("channels/0/edges", [0, 2, 1], "3 finite edges, ascending"),
    ("groups", {"jets": ["jet_scal"]}, "Did you mean 'jet_scale'"),
    (f"{SETTINGS}/-", {"name": "mc", "fixed_bins": [5]}, "the bins are 0 to 4"),
    (f"{SETTINGS}/-", {"name": "mu", "constraint": "gaussian", "auxdata": [1]}, "'sigmas' is miss"),
]


@pytest.mark.parametrize(("path", "value", "words"), FAULTS, ids=[words for *_, words in FAULTS])
def test_each_fault_is_refused_with_its_place(path, value, words):
    assert words in refusal(read_analysis, changed(path, value))


@pytest.mark.parametrize(("path", "value", "words"), EXTENSION_FAULTS)
def test_faults_in_extensions(path, value, words):
    assert words in refusal(read_analysis, changed(path, value) | {"version": "infer-1"})


def test_all_faults_come_at_once():
    document = changed("observations/0/data/1", -1)
    changed(f"{TOP}/name", "fakes", document)
    changed(SETTINGS, [], document)
    assert refusal(read_analysis, document).startswith("the workspace has 3 faults:")


def test_what_published_workspaces_have_is_accepted():
    document = changed(f"{TOP}/modifiers/0/data/lo", 0)
    changed("channels/0/samples/2/data/0", -6, document)
    changed("channels/0/samples/2/modifiers/0/data/0", -1, document)
    changed("observations/-", {"name": "VR", "data": [3]}, document)
    changed(f"{SETTINGS}/-", {"name": "mu_BG", "fixed": True}, document)
    analysis = read_analysis(document)
    assert analysis.warnings == ["No modifier is named 'mu_BG', so those settings are ignored."]
    assert [setting.name for setting in analysis.measurement.config.parameters] == ["lumi"]


def test_a_variation_can_explain_events_in_an_empty_bin():
    document = changed("channels/1/samples/0/data/2", 0)
    variation = modifier("x", "histosys", {"hi_data": [200, 90, 5], "lo_data": [200, 90, 0]})
    assert read_analysis(changed("channels/1/samples/0/modifiers/-", variation, document))


@pytest.mark.parametrize("typed", ["jet_scael", "jet_scal", "jet_scalle", "jet_skale", "JetScale"])
def test_slips_of_the_hand_are_misspellings(typed):
    assert is_misspelling(typed, "jet_scale")


@pytest.mark.parametrize(
    "names",
    ["JER_1 JER_2", "NP_12 NP_21", "mu_Wjets mu_Zjets", "mu_ttW mu_ttZ", "mu_SIG mu_BG", "mu nu"],
)
def test_siblings_are_not(names):
    assert not is_misspelling(*names.split())


def test_an_observation_without_a_channel():
    def stray(name):
        return {"name": name, "data": [3, 4]}

    assert "Did you mean 'SR'?" in refusal(read_analysis, changed("observations/-", stray("sr ")))
    patch = [{"op": "add", "path": "/observations/-", "value": stray("SR2")}]
    assert "'SR2' has no channel" in refusal(read_analysis, example(), patches=[patch])
    misspelt = changed("observations/0/name", "signla", changed("channels/0/name", "signal"))
    assert "Did you mean 'signal'?" in refusal(read_analysis, misspelt, complete=False)
    findings = check(changed("observations/-", stray("SR2"))).findings
    assert [f.cases[0].subject for f in findings if f.code == "leftover-data"] == ["SR2"]
