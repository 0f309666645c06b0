import math
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import infer
from infer.errors import InputError
from infer.workspace.combine import combine
from infer.workspace.read import read_analysis
from tests.workspace.formats.helpers import (
    deviance,
    free_names,
    histogram,
    model_of,
    point,
    write_root,
    yields,
)

COUNTING = """\
imax 2
jmax 2
kmax *
----------
bin         a   b
observation 12  30
----------
bin      a    a    a     b    b
process  sig  top  fake  sig  top
process  0    1    2     0    1
rate     3    6    2     1    25
----------
lumi     lnN  1.1  0.8/1.05  -  1.1  -   a comment
"""

SHAPES = """\
shapes * * shapes.root $CHANNEL/$PROCESS $CHANNEL/$PROCESS_$SYSTEMATIC
bin c
observation -1
bin c c
process sig bkg
process 0 1
rate -1 {rate}
"""
SIGNAL, BACKGROUND = np.array([1.0, 2, 4]), np.array([30.0, 12, 2])
VARIED = {
    "jes": (np.array([36.0, 12, 4]), np.array([28.0, 11, 0.5])),
    "jer": (np.array([29.0, 13, 2.01]), np.array([30.5, 11, 2.5])),
}


def h(x):
    return math.copysign(1, x) if abs(x) >= 1 else (3 * x**5 - 10 * x**3 + 15 * x) / 8


def log_normal(down, up, t):
    up, down = math.log(up), math.log(down)
    return math.exp(t * ((up - down) + h(2 * t) * (up + down)) / 2)


@pytest.fixture
def card(tmp_path):
    def write(text):
        path = tmp_path / "card.txt"
        path.write_text(text, newline="")
        return path

    return write


@pytest.fixture
def shape_card(tmp_path, card):
    histograms = {
        "c/data_obs": [33.0, 15, 5],
        "c/sig": histogram(SIGNAL, [0.1, 0.2, 0.3], [0, 10, 30, 100], "mass [GeV]"),
        "c/sig125": [2.0, 2, 2],
        "c/bkg": histogram(BACKGROUND, [1.0, 4.5, 3.0]),
        "c/bkg_shortUp": [1.0, 2],
        "c/bkg_shortDown": [1.0, 2],
    }
    for name, (up, down) in VARIED.items():
        histograms |= {f"c/bkg_{name}Up": up.tolist(), f"c/bkg_{name}Down": down.tolist()}
    write_root(tmp_path / "shapes.root", histograms)
    return lambda lines, rate=-1, edit=("", ""): card(
        SHAPES.format(rate=rate).replace(*edit) + lines
    )


@given(st.floats(-3, 3))
def test_lnn(card, t):
    expected = [2 * 3 * 1.1**t + 6 * log_normal(0.8, 1.05, t) + 2, 2 * 1.1**t + 25]
    assert yields(model_of(card(COUNTING)), r=2, lumi=t) == pytest.approx(expected)


def test_gmn_is_a_poisson_sideband(card):
    model = model_of(card(COUNTING + "side gmN 4 - - 0.5 - -"))
    means, counts = np.array([9 + 0.5 * 7, 26, 7]), np.array([12, 30, 4])
    expected = 2 * (means - counts - counts * np.log(means / counts)).sum()
    assert deviance(model, {"side": 7}) == pytest.approx(expected)


def test_gmn_keeps_a_process_whose_sideband_is_empty(card):
    model = model_of(card(COUNTING.replace("6    2 ", "6    0 ") + "side gmN 0 - - 0.5 - -"))
    assert yields(model, side=3)[0] == pytest.approx(9 + 1.5)


def test_lnu_is_flat_within_one(card):
    model = model_of(card(COUNTING + "flat lnU - - 3 - -"))
    table, index = model.parameters, model.parameters.index("flat")
    assert (table.lower[index], table.upper[index], table.constrained[index]) == (-1, 1, False)
    assert yields(model, flat=-1)[0] == pytest.approx(9 + 2 / 3)


def test_rate_params_and_params(card):
    lines = "k rateParam * t* 1.5\nf rateParam a fake 1 [0, 4]\nf param 0.9 0.2\n"
    model = model_of(card(COUNTING + lines))
    table, (k, f) = model.parameters, map(model.parameters.index, "kf")
    assert yields(model) == pytest.approx([3 + 9 + 1.8, 1 + 37.5])
    assert (table.lower[k], table.upper[k]) == (-np.inf, np.inf)
    assert (table.aux[f], table.sigma[f], table.upper[f]) == pytest.approx((0.9, 0.2, 1.7))


def test_groups_and_idle_parameters(card):
    lines = "x lnN - 1.2 - - -\nidle lnN - - - - -\nall group = lumi\nall group += x idle\n"
    analysis = read_analysis(card(COUNTING + lines))
    assert analysis.workspace.groups == {"all": ["lumi", "x"]}
    assert "'idle'" in analysis.warnings[0]


def test_nuisance_edits(card):
    lines = """\
nuisance edit rename sig b lumi lumi_b
nuisance edit drop top * lu.*
nuisance edit freeze lumi_.
nuisance edit freeze nothing ifexists
"""
    model = model_of(card(COUNTING + lines))
    assert free_names(model) == {"r", "lumi"}
    assert yields(model, lumi=1, lumi_b=-1) == pytest.approx([3.3 + 8, 1 / 1.1 + 25])


def test_an_old_card(card):
    text = "A title\ndate 2010\nimax 1 channel\nObservation 6\nbin 1 1\nprocess 0 1\nprocess S B\n"
    model = model_of(card(text + "rate 1 5.5\n1 lnN 1.00 1.2\n"))
    assert (model.bin_names, model.parameters.names) == (["bin1[0]"], ("r", "theta1"))
    assert model.observed == [6]


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("\n", "  # note\n\n"),
        lambda text: "[2018] combination\n" + text,
    ],
)
def test_a_card_as_people_save_it(card, change):
    clean = read_analysis(card(COUNTING)).workspace
    assert read_analysis(card(change(COUNTING))).workspace == clean


def test_a_card_without_observations_is_blind(card):
    blind = card(COUNTING.replace("observation 12  30\n", ""))
    assert read_analysis(blind, blind=True).workspace.observations == []


def morphed(pulls, strengths, *, logarithmic, auto):
    """The background as Combine's source computes it."""
    total, joint, norm = BACKGROUND.sum(), min(1, *strengths), 1.0
    scale = np.log if logarithmic else np.asarray
    shape = scale(BACKGROUND).copy()
    for t, strength, (up, down) in zip(pulls, strengths, VARIED.values(), strict=True):
        du, dd = (scale(end * total / end.sum()) - scale(BACKGROUND) for end in (up, down))
        x = strength * t
        shape += x / 2 * ((du - dd) + h(x / joint) * (du + dd))
        ratios = np.array([down.sum(), up.sum()]) / total
        if abs(ratios - 1).max() >= 1e-3:
            norm *= log_normal(*ratios**strength, t)
    shape = np.exp(shape) if logarithmic else np.maximum(shape, 1e-9 * (1 if auto else total))
    return norm * shape * (1 if auto and not logarithmic else total / shape.sum())


@pytest.mark.parametrize("kind", ["shape", "shapeN", "shape?"])
@pytest.mark.parametrize("strengths", [(1, 1), (0.5, 1), (2, 0.25)])
@pytest.mark.parametrize("auto", [False, True])
def test_shapes(shape_card, kind, strengths, auto):
    lines = f"jes {kind} - {strengths[0]}\njer {kind} - {strengths[1]}\n"
    model = model_of(shape_card(lines + "c autoMCStats 0" * auto, rate=44.2))
    for pulls in (0, 0), (0.3, -0.2), (-0.7, 1.4), (-3.5, 0.6):
        background = morphed(pulls, strengths, logarithmic=kind == "shapeN", auto=auto)
        expected = SIGNAL + background * (1 if auto else 44.2 / 44)
        assert yields(model, jes=pulls[0], jer=pulls[1]) == pytest.approx(expected, rel=1e-12)


def test_an_optional_shape_falls_back_to_lnn(shape_card):
    model = model_of(shape_card("jes shape? 0.9/1.2 -"))
    assert yields(model, jes=-1) == pytest.approx(0.9 * SIGNAL + BACKGROUND)


def test_a_renamed_shape_keeps_its_templates(shape_card):
    model = model_of(shape_card("jes shape - 1\nnuisance edit rename jes scale"))
    assert yields(model, scale=1) == pytest.approx(SIGNAL + VARIED["jes"][0])


def test_hist_mode_2_leaves_the_integral_in_the_shape(shape_card):
    model = model_of(shape_card("jes shape - 1\nc autoMCStats -1 0 2"))
    assert free_names(model) == {"r", "jes"}
    assert yields(model, jes=2) == pytest.approx(SIGNAL + 2 * VARIED["jes"][0] - BACKGROUND)


def test_auto_mc_stats(shape_card):
    # The background's effective counts are 900, 7 and 0; the signal's 100, 100 and 178.
    model = model_of(shape_card("k rateParam c bkg 1\n* autoMCStats 10"))
    pulls = {
        "prop_binc[0]": 1.5,
        "prop_binc_bkg_poisson[1]": 1.2,
        "prop_binc_sig[1]": -1.0,
        "prop_binc_bkg[2]": 0.5,
        "prop_binc_sig[2]": 2.0,
    }
    assert set(model.parameters.names) == {"r", "k", *pulls}
    assert model.parameters.aux[
        model.parameters.index("prop_binc_bkg_poisson[1]")
    ] == pytest.approx(7)
    expected = [
        2 * 1 + 3 * 30 + 1.5 * math.hypot(2 * 0.1, 3 * 1.0),
        2 * (2 - 0.2) + 3 * 12 * 1.2,
        2 * (4 + 2 * 0.3) + 3 * (2 + 0.5 * 3),
    ]
    x = point(model, {"r": 2, "k": 3, **pulls})
    assert model.likelihood.yields(x) == pytest.approx(expected)
    assert len(model.analysis.workspace.groups["autoMCStats"]) == 4


def test_auto_mc_stats_can_count_the_signal(shape_card):
    names = model_of(shape_card("c autoMCStats 3 1")).parameters.names
    assert names == ("r", "prop_binc[0]", "prop_binc[1]", "prop_binc[2]")


def test_edges_and_digests_reach_the_analysis(shape_card, tmp_path):
    analysis = read_analysis(shape_card(""))
    channel = analysis.workspace.channels[0]
    assert (channel.edges, channel.axis_label) == ([0, 10, 30, 100], "mass [GeV]")
    assert str((tmp_path / "shapes.root").resolve()) in analysis.digests


def test_mass(shape_card):
    path = shape_card("", edit=("bin c\n", "shapes sig c shapes.root c/sig$MASS\nbin c\n"))
    assert yields(model_of(path, mass=125.0)) == pytest.approx(2 + BACKGROUND)
    with pytest.raises(InputError, match=r"line 2: .*--mass"):
        read_analysis(path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x trG 0.1 - - - -", "trG"),
        ("x gmM 0.1 - - - -", "gmM"),
        ("x discrete", "discrete"),
        ("x extArg file.root:w", "RooWorkspace"),
        ("x lnn 1.1 - - - -", "'lnn' is not a kind.*'lnN'"),
        ("x lnN 1.1 - -", "3 columns, but there are 5"),
        ("x lnN 1,1 - - - -", "decimals with a point"),
        ("x lnN nan - - - -", "not a number"),
        ("x lnN -0.1 - - - -", "negative"),
        ("x lnN 0/1.1 - - - -", "positive"),
        ("x gmN 40 - - 0.5 - -", "do not give the rate"),
        ("x rateParam a top (@0*@1/@2) b,c,d", "'b' is no rateParam"),
        ("x rateParam a top (1-@0) r", "formula of 'x' cannot"),
        ("x rateParam a top pow(@0,0.5) r", "formula of 'x' cannot"),
        ("x rateParam a top 2*@0 x", "depends on itself"),
        ("x rateParam a sig @0 r", "none of r"),
        ("nuisance edit add sig a lumi lnN 1.2", "acts there already"),
        ("x rateParam a top file.root:w", "RooWorkspace"),
        ("x rateParam a tpo 1", "no process 'tpo'"),
        ("x rateParam a top 1 [5,0]", "not a range"),
        ("r rateParam a sig 1", "twice"),
        ("lumi rateParam a top 1", "another kind"),
        ("lumi lnU 2 - - - -", "another kind"),
        ("lumi param 1 0.1", "another constraint"),
        ("x param 0 -1/+2", "asymmetric"),
        ("g group = lumy", "no nuisance 'lumy'.*'lumi'"),
        ("g group += lumi", "not yet defined"),
        ("nuisance edit split * * a b c 1 2", "edit split"),
        ("nuisance edit freeze (", "regular expression"),
        ("z autoMCStats 0", "no channel matches"),
        ("dangling", "is missing"),
    ],
)
def test_a_refusal_names_the_line(card, line, message):
    with pytest.raises(InputError, match=rf"card.txt, line 14: .*{message}"):
        read_analysis(card(COUNTING + line))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("imax 2", "imax 3", "line 1: imax is 3"),
        ("kmax *", "kmax 2", "line 3: kmax is 2"),
        ("12  30", "12", "line 6: 1 observation for 2"),
        ("12  30", "-1 30", "'a' has no observation"),
        ("0    1    2     0", "3    1    2     3", "no modifier is named 'r'"),
        ("2     1    25", "2     1", "line 11: 4 columns"),
        ("2     1    25", "2     0    0", "line 11: no process contributes to channel 'b'"),
        ("rate ", "rates ", "no 'rate' line"),
    ],
)
def test_a_broken_table_is_refused(card, old, new, message):
    with pytest.raises(InputError, match=message):
        read_analysis(card(COUNTING.replace(old, new)))


@pytest.mark.parametrize(
    ("lines", "edit", "message"),
    [
        ("", ("$CHANNEL/$PROCESS ", "w:$PROCESS "), "line 1: .*Parametric and unbinned"),
        ("", ("shapes.root", "shapes.csv"), "line 1: .*data frame"),
        ("", ("shapes.root", "gone.root"), "line 1: the file 'gone.root'"),
        ("", ("shapes.root", "card.txt"), "line 1: .*not a ROOT file"),
        ("", ("$CHANNEL/$PROCESS ", "$CHANNEL "), "line 1: .*TDirectory, not a histogram"),
        ("", ("$CHANNEL/", "$ERA/"), r"line 1: the keyword \$ERA"),
        ("", ("rate -1", "rate 9"), "line 7: .* is 9, but its histogram has 7"),
        ("", ("observation -1", "observation 50"), "line 3: .*observes 50"),
        ("jez shape - 1", ("", ""), "line 1: .*no histogram 'c/bkg_jezDown'"),
        ("short shape - 1", ("", ""), "line 8: .*another number of bins"),
        ("jes shape - 1\njer shapeN - 1", ("", ""), "line 9: .*both shape and shapeN"),
    ],
)
def test_broken_shapes_are_refused(shape_card, lines, edit, message):
    with pytest.raises(InputError, match=message):
        read_analysis(shape_card(lines, edit=edit))


def test_a_truncated_root_file_is_refused(shape_card, tmp_path):
    path, root = shape_card(""), tmp_path / "shapes.root"
    root.write_bytes(root.read_bytes()[:400])
    with pytest.raises(InputError, match=r"shapes.root cannot be read"):
        read_analysis(path)


@given(st.data())
def test_a_damaged_card_never_crashes(card, data):
    text = COUNTING + "s gmN 4 - - 0.5 - -\nk rateParam * top 1 [0,5]\nk param 1 1\ng group = k\n"
    lines = [line.split() for line in text.splitlines()]
    words = data.draw(st.sampled_from(lines))
    junk = st.sampled_from(["", "-", "*", "0", "-1", "1e400", "1e-320", "a/b", "[", "bin", "shape"])
    words[data.draw(st.integers(0, len(words) - 1))] = data.draw(junk)
    try:
        model = model_of(card("\n".join(map(" ".join, lines))))
    except InputError:
        return
    assert np.isfinite(yields(model)).all()


ABCD = """\
bin B C D A
observation 40 90 300 17
bin B C D A A
process bkg bkg bkg bkg sig
process 1 1 1 1 0
rate 1 1 1 1 2
a rateParam A bkg {}
b rateParam B bkg 35
c rateParam C bkg 100
d rateParam D bkg 250
"""


@pytest.mark.parametrize(
    "formula",
    [
        "(@0*@1/@2) b,c,d",
        "b*x[1]*pow(@2,-1) b,c,d",
        "@0*@1*@2^2/(4*@3) b,c,k,d\nk extArg 2 [const]",
    ],
)
def test_abcd(card, formula):
    """Four counts fix four parameters, so the fit and its error have a closed form."""
    r = infer.fit(card(ABCD.format(formula))).parameters["r"]
    background = 40 * 90 / 300
    variance = 17 + background**2 * (1 / 40 + 1 / 90 + 1 / 300)
    assert (r.value, r.error) == pytest.approx([(17 - background) / 2, variance**0.5 / 2], rel=1e-4)


def test_a_formula_can_use_another(card):
    lines = "k extArg 3\nx rateParam a top 2/@0 k\ny rateParam b top @0*@0 x"
    assert yields(model_of(card(COUNTING + lines)), k=4) == pytest.approx([3 + 3 + 2, 1 + 25 / 4])


def test_an_edit_can_add_a_nuisance(card):
    lines = "nuisance edit add top * xs lnN 1.5\nnuisance edit add sig b lumi lnN 2 overwrite"
    model = model_of(card(COUNTING + lines))
    assert yields(model, xs=1, lumi=1) == pytest.approx([3.3 + 6 * 1.05 * 1.5 + 2, 2 + 25 * 1.5])


@pytest.mark.parametrize("placeholder", ["-1", "?"])
def test_a_blind_card_needs_no_counts(card, placeholder):
    expected = infer.limit(infer.load(card(COUNTING), asimov=True)).expected
    blind = card(COUNTING.replace("12  30", f"{placeholder} {placeholder}"))
    assert infer.limit(infer.load(blind, asimov=True)).expected == expected


@pytest.mark.parametrize("blind", [True, ["c*"]])
def test_blinded_histograms_are_not_read(shape_card, blind):
    path = shape_card("", edit=("observation -1", "observation 0"))
    with pytest.raises(InputError, match="data_obs has 53"):
        read_analysis(path)
    assert read_analysis(path, blind=blind).workspace.observations == []


def test_another_folders_shapes_are_never_taken(shape_card, tmp_path):
    (tmp_path / "m200").mkdir()
    moved = shape_card("").rename(tmp_path / "m200/card.txt")
    with pytest.raises(InputError, match=r"'shapes\.root' is not there"):
        read_analysis(moved)


def test_a_control_regions_card_can_be_combined(shape_card, tmp_path):
    control = tmp_path / "control.txt"
    control.write_text("bin z\nobservation 9\nbin z\nprocess bkg\nprocess 1\nrate 8\njes lnN 1.5")
    model = model_of(combine([shape_card("jes shape - 1"), control]))
    assert yields(model, jes=1) == pytest.approx([*(SIGNAL + VARIED["jes"][0]), 12])


def test_a_card_from_a_cmssw_area(shape_card):
    path = shape_card("=====\n-\n", edit=("shapes.root", "$CMSSW_BASE/src/fit/shapes.root"))
    assert yields(model_of(path)) == pytest.approx(SIGNAL + BACKGROUND)


def test_blinding_does_not_move_what_a_patch_points_at(card):
    patch = [{"op": "replace", "path": "/observations/1/data", "value": [7]}]
    [seen] = read_analysis(card(COUNTING), patches=[patch], blind=["a"]).workspace.observations
    assert (seen.name, seen.data) == ("b", [7])


@pytest.mark.parametrize(
    ("kind", "printed"), [("shape", (0.608, -0.601, 0.608)), ("shapeN", (0.593, -0.596, 0.604))]
)
def test_bins_under_the_mc_threshold_fit_as_in_combine(shared, tmp_path, kind, printed):
    """The values are from `test/references/cmshist*_poisson_bins.out` in Combine's repository."""
    cards = shared / "formats/datacards"
    text = (cards / f"template-analysis_{kind}Interp.txt").read_text()
    (tmp_path / "card.txt").write_text(text.replace("autoMCStats 0", "autoMCStats 10"))
    shutil.copy(cards / "htt_input.root", tmp_path)
    model = infer.load(tmp_path / "card.txt", mass="200", bounds={"r": (-5, 5)})
    assert model.parameters.constrained.sum() == 93
    r = infer.fit(model).parameters["r"]
    assert (r.value, *r.minos) == pytest.approx(printed, abs=1e-3)


ONE_BIN = "bin a\nobservation 777\nbin a a\nprocess s b\nprocess 0 1\nrate 3 10\n"


def test_pruning_a_sideband_keeps_its_yield(card):
    path = card(ONE_BIN + "side gmN 50 - 0.2")
    assert yields(model_of(infer.prune(path, modifiers=["side"]))) == pytest.approx([13])


def test_the_end_of_an_lnu_is_no_alarm(card):
    result = infer.significance(card(ONE_BIN + "flat lnU - 1.1"))
    assert not any("bounds" in warning for warning in result.warnings if "flat" in warning)


def test_a_misplaced_observation_is_not_quoted(card):
    with pytest.raises(InputError, match="must come before") as raised:
        read_analysis(card(ONE_BIN + "observation 98765"), blind=True)
    assert "98765" not in str(raised.value)
