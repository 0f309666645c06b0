import math

import pytest

from infer.stats.check import check
from infer.stats.load import load
from tests.small_workspaces import channel
from tests.workspace.examples import changed, example, modifier, refusal

TOP = "channels/0/samples/1"
SETTINGS = "measurements/0/config/parameters"


def cases(document, code):
    return [case for f in check(document).findings if f.code == code for case in f.cases]


def shape(hi, lo):
    return modifier("x", "histosys", {"hi_data": hi, "lo_data": lo})


def rate(hi, lo):
    return modifier("x", "normsys", {"hi": hi, "lo": lo})


def test_a_sound_workspace_passes_strictly():
    result = check(example(), strict=True)
    assert (result.findings, result.warnings, result.exit_status) == ([], [], 0)


@pytest.mark.parametrize(
    ("added", "code", "place", "size"),
    [
        (rate(1.2, 1.1), "one-sided", "SR, top", 0.2),
        (rate(1, 0.8), "one-sided", "SR, top", -0.2),
        (shape([42, 24], [41, 23]), "one-sided", "SR, top, bin 1", 0.2),
        (rate(3, 0.6), "enormous", "SR, top", 3),
        (shape([41, 25], [39, 4]), "enormous", "SR, top, bin 1", 0.2),
        (shape([41, 30], [39, -5]), "negative-interpolation", "SR, top, bin 1", -0.25),
        (rate(1, 1), "no-effect", "", None),
        (shape([40, 20], [40, 20]), "no-effect", "", None),
    ],
)
def test_doubtful_variations(added, code, place, size):
    [case] = cases(changed(f"{TOP}/modifiers/-", added), code)
    assert (case.subject, case.place, case.size) == ("x", place, pytest.approx(size))


def test_a_negative_polynomial_is_the_models_own():
    document = changed(f"{TOP}/modifiers/-", rate(1, 230))
    [case] = cases(document, "negative-interpolation")
    model = load(document)
    table = model.parameters
    points = (table.changed(table.index("x"), init=step / 20).init for step in range(-20, 21))
    lowest = min(model.sample_yields(point)["SR"][1, 0] for point in points)
    assert case.size == pytest.approx(lowest / 40)


def test_negligible_and_symmetric_looking_variations_are_left_alone():
    assert not check(changed(f"{TOP}/modifiers/-", rate(1.001, 1.002))).findings
    assert not cases(changed(f"{TOP}/modifiers/-", rate(1.2, 1.2)), "no-effect")


@pytest.mark.parametrize(
    ("path", "value", "code", "subject", "size"),
    [
        ("channels/0/samples/2/data/1", -2, "negative-yield", "fakes", -2),
        ("channels/0/samples/2/data/1", -21, "no-background", "SR", -1),
        ("channels/0/samples/2/data", [0, 0], "empty-sample", "fakes", None),
        ("channels/0/samples/2/data/1", 0, "ignored-error", "fake_rate", 0.5),
        (f"{TOP}/modifiers/2/data/1", 8, "mc-statistics", "SR", 8 / math.sqrt(32)),
        ("observations/0/data/1", 23.4, "fractional-data", "SR", 23.4),
        ("channels/0/samples/2/data/1", -19, "low-counts", "mu", 14**2 / (25 / 46 + 81)),
    ],
)
def test_doubtful_yields(path, value, code, subject, size):
    [case] = cases(changed(path, value), code)
    assert (case.subject, case.size) == (subject, pytest.approx(size))


def test_factors_that_cannot_be_told_apart_come_in_sets():
    document = changed("channels/0/samples/0/modifiers/-", modifier("xsec", "normfactor"))
    changed("channels/1/samples/0/modifiers/-", modifier("k", "normfactor"), document)
    found = [case.subject for case in cases(document, "degenerate")]
    assert found == ["k, shape[0], shape[1], shape[2]", "mu, xsec"]
    changed(f"{SETTINGS}/-", {"name": "xsec", "fixed": True}, document)
    changed(f"{TOP}/modifiers/-", modifier("k", "normfactor"), document)
    assert not cases(document, "degenerate")


def test_strict_fails_unless_the_finding_is_ignored():
    document = changed(f"{TOP}/modifiers/-", rate(1, 1))
    assert check(document).exit_status == 0
    assert check(document, strict=True).exit_status == 1
    assert check(document, strict=True, ignore=["no-effect"]).exit_status == 0
    assert "Did you mean 'no-effect'" in refusal(check, document, ignore=["noeffect"])


def test_every_measurement_is_checked():
    document = changed(
        "measurements/-", {"name": "other", "config": {"poi": "mu", "parameters": []}}
    )
    assert "measurement 'other': the lumi" in refusal(check, document)


def test_a_published_workspace_stays_readable(cli, shared):
    outcome = cli("check", shared / "workspaces/sleptons.json")
    assert outcome.status == 0
    assert "mu_BG" in outcome.stderr
    assert len(outcome.stdout.splitlines()) < 60


@pytest.mark.parametrize("slip", ["X_Y", "x_y ", "x-y"])
def test_names_that_look_alike(slip):
    modifiers = [modifier(name, "normsys", {"hi": 1.1, "lo": 0.9}) for name in ("x_y", slip)]
    [case] = cases(channel([5], [50], [50], modifiers), "alike-names")
    assert {repr(case.subject), case.place} == {"'x_y'", repr(slip)}
