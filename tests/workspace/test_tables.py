import numpy as np
import pyhf
import pytest
from scipy import optimize, stats

from infer.stats.load import load
from infer.workspace.edit import convert, prune
from infer.workspace.reinterpret import reinterpret, signal_template
from infer.workspace.simplified import from_table
from infer.workspace.table import read_table
from tests.small_workspaces import channel, modifier
from tests.workspace.examples import example, pyhf_log_likelihood, refusal, write

COLUMNS = {"name": (), "yield": ("events",)}
OBSERVED, BACKGROUND, SIGNAL = np.array([[52, 17, 4], [50, 20, 3.5], [2, 4, 3]])
COVARIANCE = np.array([[25, 6, -1.5], [6, 9, 0.6], [-1.5, 0.6, 1]])
YIELDS = "region,observed,background,uncertainty,signal\nA,52,50,5,2\nB,17,20,3,4\nC,4,3.5,1,3\n"


@pytest.fixture
def file(tmp_path):
    return lambda text, name="t.csv": write(tmp_path / name, text)


@pytest.mark.parametrize(
    "text",
    [
        "name,yield\na b,1250.5\nc,0.125\n",
        "\ufeffNAME;Yield\r\na b;1250,5\r\nc;0,125\r\n",
        "sep=;\nname;events\na b;1.250,5\nc;0,125\n",
        'Yields, by name\n\n,\nName , Yield [events]\n\na b,"1,250.5"\n# c,9\nc,.125\n,\n',
        "Title\nyield\tname\tnote\n1 250,5\ta\N{NO-BREAK SPACE}b\tx\n1,25E-1\tc\n",
        '# name   yield\n"a b"   1250.5\n  c   0.125\n',
        "| name | yield |\n|---|--:|\n| a b | 1250.5 |\n| c | 0.125 |\n",
    ],
)
def test_tables_as_people_save_them(file, text):
    table = read_table(file(text), COLUMNS)
    assert (table.texts("name"), table.numbers("yield")) == (["a b", "c"], [1250.5, 0.125])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name;yield\na;1,250\n", "'1,250' can mean 1.250 or 1250"),
        ("name;yield\na;1.250\n", "'1.250' can mean 1.250 or 1250"),
        ("name,yield\na,1,5\n", "decimal commas"),
        ("name,yield\na,\n", "line 2, column 'yield': the cell is empty"),
        ("name,yield\na,nan\n", "'nan' is not a number"),
        ("name,yield\na,1e999\n", "too large"),
        ("yield,name\n#DIV/0!,a\n2,b\n", "'#DIV/0!' is not a number"),
        ("name,yield\n#1,3\n", "a comment or be a label"),
        ("name,yield,events\na,1,2\n", "two columns stand for 'yield'"),
        ("name,yeild\na,1\n", "no column 'yield'. Line 1 has 'name', 'yeild'"),
        ("name,yield\n", "no rows"),
        ("PK\x03\x04", "a spreadsheet"),
    ],
)
def test_ambiguous_tables_are_refused(file, text, words):
    assert words in refusal(lambda: read_table(file(text), COLUMNS).numbers("yield"))


def test_a_table_gives_pyhfs_uncorrelated_background(file):
    made = from_table(file("Obs,Bkg,Error,Signal\n51,50,3,12\n48,52,10%,11\n"))
    model = pyhf.simplemodels.uncorrelated_background([12, 11], [50, 52], [3, 5.2])
    theirs = model.logpdf([0.7, 1.1, 0.9], [51, 48, *model.config.auxdata])[0]
    values = {"mu": 0.7, "background_signal_region": [1.1, 0.9]}
    assert pyhf_log_likelihood(made.to_dict(), values) == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (YIELDS + "Total,73,73.5,6,9\n", "line 5: 'Total' would count as a bin"),
        (YIELDS.replace("region", "") + "Total,73,73.5,6,9\n", "'Total' would count as a bin"),
        (YIELDS + "Total SM,73,73.5,6,9\n", "'Total SM' would count as a bin"),
        (YIELDS + "SR total,73,73.5,6,9\n", "'SR total' would count as a bin"),
        (YIELDS.replace("signal", "signal [10³ events]"), "Give numbers of events"),
        (YIELDS.replace("signal", "signal [events/fb]"), "Give numbers of events"),
        (YIELDS.replace("signal", "signal [fb]"), "is in 'fb'"),
        (YIELDS.replace("signal", "signal (x100)"), "is in 'x100'"),
        (YIELDS.replace("background", "background [events / 10 GeV]"), "Give numbers of events"),
        (YIELDS.replace("signal", "signal (%)"), "cannot be a relative one"),
        (YIELDS.replace("52", "-52"), "-52 is negative"),
        (YIELDS.replace("3.5", "0"), "line 4: an uncertainty on a background of 0"),
        (YIELDS.replace("observed", "obsreved"), "Did you mean 'observed'"),
        (YIELDS.replace("signal", "signal,syst"), "whose is the column 'syst'"),
        (YIELDS.replace("signal", "signal,JES unc."), "'JES unc.' looks like an uncertainty"),
        ("bin,b,error,s\n1,2,1,1\n1,2,1,1\n", "has the bin '1' twice"),
    ],
)
def test_doubtful_yields_are_refused(file, text, words):
    assert words in refusal(from_table, file(text))


@pytest.mark.parametrize(
    ("unit", "cell"), [("(rel)", 0.2), ("[percent]", 20), ("%", 20), ("(68% CL)", 10)]
)
def test_an_uncertainty_has_the_unit_of_its_header(file, unit, cell):
    made = from_table(file(f"background,uncertainty {unit},signal (139 fb-1)\n50,{cell},3\n"))
    assert made.workspace.channels[0].samples[1].modifiers[0].data == pytest.approx([10])


@pytest.mark.parametrize("remark", ["BR=100%", "Wino/Bino 500 GeV", "X 500 GeV", "139/fb"])
def test_a_remark_in_a_header_is_no_unit(file, remark):
    made = from_table(file(YIELDS.replace("signal", f"signal ({remark})")))
    assert made.workspace == from_table(file(YIELDS)).workspace


def test_an_unlabelled_sum_is_pointed_out(file):
    [warning] = from_table(file(YIELDS + ",73,73.5,6,9\n")).warnings
    assert "the sum of the others" in warning


def lines(rows, separator=","):
    return "\n".join(separator.join(map(str, row)) for row in rows)


def labelled(order, names="ABC"):
    rows = [[names[i], *COVARIANCE[i, order]] for i in order]
    return lines([["", *(names[i] for i in order)], *rows])


def profile(function, size):
    return optimize.minimize(function, np.zeros(size), method="BFGS", tol=1e-10).fun


@pytest.mark.parametrize(
    ("option", "text"),
    [
        ("covariance", lines(COVARIANCE)),
        ("covariance", "Covariance, in events\n\n" + lines(COVARIANCE, ";").replace(".", ",")),
        ("covariance", lines(COVARIANCE, "  ")),
        ("covariance", labelled([2, 0, 1])),
        ("covariance", labelled([0, 1, 2], "123")),
        (
            "covariance",
            "#: name: Covariance\nx,y,value\n"
            + lines(["ABC"[i], "ABC"[j], COVARIANCE[i, j]] for i in (1, 2, 0) for j in range(3)),
        ),
        ("correlation", lines(COVARIANCE / np.outer([5, 3, 1], [5, 3, 1]))),
    ],
    ids=["plain", "semicolons", "spaces", "reordered", "numbered", "entries", "correlation"],
)
def test_a_simplified_likelihood_is_a_multivariate_normal(file, option, text):
    made = from_table(file(YIELDS), **{option: file(text, "m.csv")})
    assert made.warnings == []
    pyhf.Workspace(made.to_dict())
    model = load(made)
    data = np.concatenate([model.observed, model.likelihood.aux])
    normal = stats.multivariate_normal(cov=COVARIANCE)

    def direct(mu):
        def twice_nll(shift):
            counts = stats.poisson.logpmf(OBSERVED, mu * SIGNAL + BACKGROUND + shift).sum()
            return -2 * (counts + normal.logpdf(shift))

        return profile(twice_nll, 3)

    def ours(mu):
        return profile(lambda x: model.likelihood.deviance(np.insert(x, model.poi, mu), data), 3)

    assert ours(2.5) - ours(0.2) == pytest.approx(direct(2.5) - direct(0.2), abs=1e-7)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (lines(np.eye(2)), "no matrix for the table's 3 bins"),
        (lines(np.eye(4)), "no matrix for the table's 3 bins"),
        (lines(np.eye(3)), "use --correlation"),
        (lines(np.tril(COVARIANCE)), "row 1, column 2 differs from its mirror image"),
        ("25,16,0\n16,9,0\n0,0,1", "a correlation beyond 1"),
        ("25,14,-4.5\n14,9,2.7\n-4.5,2.7,1", "contradict each other"),
        (lines(COVARIANCE[::-1, ::-1]), "Check the order of the bins"),
        (labelled([2, 1, 0], "123"), "do not rise in both"),
        ("B,A,c3\n" + lines(COVARIANCE), "has 'B' in another place"),
    ],
)
def test_impossible_matrices_are_refused(file, text, words):
    assert words in refusal(from_table, file(YIELDS), covariance=file(text, "m.csv"))


def test_either_column_of_labels_sets_the_order(file):
    table = file("region,bin,background,signal\nA,1,50,2\nB,2,20,4\nC,3,3.5,3\n")
    plain, *others = (
        from_table(table, covariance=file(text, "m.csv")).workspace
        for text in (lines(COVARIANCE), labelled([2, 1, 0], "123"), labelled([2, 1, 0]))
    )
    assert others == [plain, plain]


def test_fully_correlated_bins_need_one_parameter(file):
    made = from_table(file(YIELDS), correlation=file(lines(np.ones((3, 3))), "m.csv"))
    [mode] = made.workspace.channels[0].samples[1].modifiers
    assert mode.data.hi_data == pytest.approx([55])


@pytest.fixture
def background():
    document = example()
    document["channels"][0]["samples"][1]["modifiers"].append(
        {"name": "lumi", "type": "lumi", "data": None}
    )
    return document, prune(document, samples=["signal"]).to_dict()


def test_a_reinterpretation_restores_the_signal(file, background):
    whole, without = background
    patch = reinterpret(without, file("Channel;Bin;Signal\nSR;2;9\nSR;1;5,0\n"))
    patched = convert(without, patches=[patch]).to_dict()
    assert pyhf_log_likelihood(patched) == pytest.approx(pyhf_log_likelihood(whole))
    assert pyhf.Workspace(without).model(patches=[patch.patch]).config.poi_name == "mu"
    without["channels"].reverse()
    assert "does not apply" in refusal(convert, without, patches=[patch])


def test_signal_uncertainties_move_the_yields_as_given(file, background):
    _, without = background
    text = "channel,signal,stat,syst theory [events],syst pdf [%]\nSR,5,0.5,1,10\n,9,10%,-0.9,10\n"
    patch = reinterpret(without, file(text), poi="k")
    model = load(without, patches=[patch])
    table = model.parameters
    assert model.poi_name == "k"
    assert table.sigma[table.matching("staterror_signal_SR")] == pytest.approx([0.1, 0.1])
    for name, shift in (("theory", [1, -0.9]), ("pdf", [0.5, 0.9])):
        for sign in (1, -1):
            point = table.changed(table.index(name), init=sign).init
            assert model.sample_yields(point)["SR"][-1] == pytest.approx(
                [5, 9] + sign * np.array(shift)
            )


def test_the_template_reads_back_and_holds_no_formula(file, background):
    _, without = background
    without["channels"][0]["name"] = without["observations"][0]["name"] = "=1+1"
    template = signal_template(without)
    assert template.splitlines()[1] == "'=1+1,0,0,0,0"
    patch = reinterpret(without, file(template.replace("1+1,1,0", "1+1,1,4")))
    assert patch.patch[1]["value"]["data"] == [0, 4]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("channel,signal\nSR1,1\n", "no channel 'SR1'. Did you mean 'SR'?"),
        ("channel,signal\nSR,1\n", "'SR' has 1 row, but 2 bins"),
        ("channel,bin,signal\nSR,0,1\nSR,2,1\n", "from 0 or 1"),
        ("channel,signal\nSR,0\nSR,0\n", "zero in every bin"),
        ("channel,signal,syst\nSR,1,20\nSR,1,20\n", "unless they end in %"),
        ("channel,signal,syst jes up,syst jes down\nSR,5,1,-1\nSR,5,1,-1\n", "each direction"),
        ("channel,signal,syst jes_hi,syst jes_lo\nSR,5,1,-1\nSR,5,1,-1\n", "each direction"),
        ("channel,signal,syst jes+,syst jes-\nSR,5,1,-1\nSR,5,1,-1\n", "each direction"),
    ],
)
def test_a_signal_that_does_not_fit_is_refused(file, background, text, words):
    assert words in refusal(reinterpret, background[1], file(text))


def test_a_second_signal_is_refused(file):
    assert "already has" in refusal(reinterpret, example(), file("channel,signal\nSR,1\nSR,1\n"))


def test_a_header_in_capitals_names_the_backgrounds_systematic(file, background):
    patch = reinterpret(background[1], file("CHANNEL,SIGNAL,SYST JET_SCALE\nSR,5,1\nSR,9,1\n"))
    assert "Shared with the background: 'jet_scale'." in patch.notes


def test_a_table_has_events_whatever_the_nominal_lumi(file):
    lumi = {"name": "lumi", "auxdata": [3], "sigmas": [0.1], "inits": [3], "bounds": [[1, 5]]}
    document = channel([1], [50], [150], [modifier("lumi", "lumi")], [lumi])
    without = prune(document, samples=["signal"])
    model = load(without, patches=[reinterpret(without, file("signal,stat\n12,3\n"))])
    assert model.sample_yields(model.parameters.nominal)["sr"][:, 0] == pytest.approx([150, 12])
