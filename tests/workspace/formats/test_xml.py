import numpy as np
import pytest

from infer.errors import InputError
from infer.workspace.read import read_analysis
from tests.workspace.formats.helpers import (
    free_names,
    histogram,
    model_of,
    write_root,
    yields,
)

FILES = {
    "top.xml": """\
<!DOCTYPE Combination SYSTEM 'HistFactorySchema.dtd'>
<Combination OutputFilePrefix="out">
  <Input>./config/a.xml</Input>
  <Input>./config/b.xml</Input>
  <Measurement Name="m" Lumi="2" LumiRelErr="0.05">
    <POI>mu</POI>
    <ParamSetting Const="True" Val="0.9">
      gamma_free_bin_1_0 gamma_free_bin_0_2 gamma_ss_bin_2
    </ParamSetting>
    <ConstraintTerm Type="Uniform" RelativeUncertainty="1">flat</ConstraintTerm>
    <ConstraintTerm Type="NoConstraint">no</ConstraintTerm>
  </Measurement>
</Combination>""",
    "a.xml": """\
<Channel Name="A" InputFile="data/h.root" HistoPath="a/">
  <Data HistoName="data"/>
  <StatErrorConfig RelErrorThreshold="0.21" ConstraintType="Gaussian"/>
  <Sample Name="sig" HistoName="sig">
    <NormFactor Name="mu" Val="1" Low="-5" High="10"/>
    <OverallSys Name="lumi" Low="0.9" High="1.2"/>
    <OverallSys Name="flat" Low="0.99" High="1.02"/>
  </Sample>
  <Sample Name="b1" HistoName="b1" NormalizeByTheory="False">
    <StatError Activate="True"/>
    <NormFactor Name="k" Val="1.1" Low="0" High="10"/>
    <ShapeSys Name="ss" HistoName="rel" ConstraintType="Poisson"/>
    <OverallSys Name="no" Low="0.8" High="1.2"/>
  </Sample>
  <Sample Name="b2" HistoName="b2">
    <StatError Activate="True"/>
    <HistoSys Name="jes" HistoNameHigh="up" HistoNameLow="down"/>
    <OverallSys Name="jes" Low="0.95" High="1.02"/>
    <ShapeSys Name="ss" HistoName="rel" ConstraintType="Poisson"/>
    <ShapeFactor Name="sf" Const="True" HistoName="rel"/>
  </Sample>
</Channel>""",
    "b.xml": """\
<Channel Name="B" InputFile="data/h.root" HistoPath="b">
  <Data HistoName="data"/>
  <Sample Name="sig" HistoName="sig"><NormFactor Name="mu" Val="2" Low="0" High="5"/></Sample>
  <Sample Name="b" HistoName="b">
    <StatError Activate="True"/><ShapeSys Name="s2" HistoName="rel"/><ShapeFactor Name="free"/>
  </Sample>
</Channel>""",
}
LINES = {
    "data": [60, 40, 22],
    "sig": [1.5, 3, 4.5],
    "b1": [15, 10, 2],
    "b2": [10, 4.5, 0.75],
    "up": [12.5, 5, 2],
    "down": [8.5, 4, 0.1],
    "rel": [0.1, 0, 0.3],
}
PLANES = {
    "data": [[60, 40, 22], [10, 20, 30]],
    "sig": [[1, 2, 3], [4, 5, 6]],
    "b": [[25, 20, 10], [4, 8, 12]],
    "rel": [[0.1, 0.2, 0.3], [0.15, 0.25, 0.35]],
}


@pytest.fixture
def xml(tmp_path):
    """Writes the files, each with some text replaced, and returns the top one."""
    histograms = {f"a/{n}": histogram(v, None, [0, 1, 3, 7], "m") for n, v in LINES.items()}
    axes = np.array([0, 1, 2.0]), np.array([0, 1, 2, 4.0])
    histograms |= {f"b/{name}": (np.array(v, float), *axes) for name, v in PLANES.items()}
    write_root(tmp_path / "data/h.root", histograms)

    def write(*replacements):
        (tmp_path / "config").mkdir(exist_ok=True)
        for name, text in FILES.items():
            for old, new in zip(replacements[::2], replacements[1::2], strict=True):
                text = text.replace(old, new)
            (tmp_path / "config" / name).write_text(text)
        return tmp_path / "config/top.xml"

    return write


@pytest.mark.parametrize("suffix", [None, ".xml", ".hs3.json", ".yaml"])
def test_the_fit_is_roots_also_after_conversion(xml, cli, tmp_path, suffix):
    """The values are those of hist2workspace and Minuit2 in ROOT 6.40 on these files."""
    path = xml()
    if suffix:
        path, source = tmp_path / f"converted{suffix}", path
        assert cli("convert", source, "-o", path).status == 0
    parameters = cli("fit", path, "--json").json["parameters"]
    assert parameters["mu"]["value"] == pytest.approx(0.84042, abs=2e-4)
    assert parameters["mu"]["minos"] == pytest.approx([-0.43644, 0.43720], abs=2e-4)
    assert sum(not parameter["fixed"] for parameter in parameters.values()) == 25


def test_names_edges_and_constants(xml):
    model = model_of(xml())
    assert {"lumi", "alpha_lumi", "jes", "staterror_A[1]", "free[1]"} <= free_names(model)
    assert not {"staterror_A[0]", "free[2]", "free[3]", "no", "sf[0]"} & free_names(model)
    first, second = model.channels
    assert (first.edges, first.axis_label, second.edges) == ([0, 1, 3, 7], "m", None)
    assert any("NormalizeByTheory=False" in warning for warning in model.analysis.warnings)


def test_stat_errors_default_to_poisson_above_five_percent(xml):
    relative = '<StatError Activate="True" HistoName="rel"/><ShapeSys'
    path = xml('<StatError Activate="True"/><ShapeSys', relative)
    table = model_of(path).parameters
    assert table.tau[table.matching("staterror_B")] == pytest.approx(np.ravel(PLANES["rel"]) ** -2)


def test_a_varied_template_stops_at_zero(xml):
    model = model_of(xml())
    assert yields(model, jes=-3)[2] == pytest.approx(2 * (4.5 + 1.1 * 2 * 0.9))


def test_a_shapesys_is_shared_between_channels(xml, tmp_path):
    path = xml("./config/b.xml", "c.xml")
    (path.parent / "c.xml").write_text(FILES["a.xml"].replace('Name="A"', 'Name="C"'))
    model = model_of(path)
    table = model.parameters
    assert table.tau[table.matching("ss")][0] == pytest.approx(100)
    assert yields(model, **{"ss[0]": 2})[[0, 3]] == pytest.approx([3 + 2 * 35] * 2)


def test_a_global_observable_can_be_moved(xml):
    path = xml("<POI>", '<ParamSetting Val="0.5">nom_alpha_jes</ParamSetting><POI>')
    table = model_of(path).parameters
    assert table.aux[table.index("jes")] == 0.5


@pytest.mark.parametrize(
    "written",
    ["/afs/example/user/run/data/h.root", r"C:\run\data\h.root", "root://eos//data/h.root"],
)
def test_files_are_found_under_another_machines_path(xml, written):
    clean = read_analysis(xml()).workspace
    analysis = read_analysis(xml("data/h.root", written))
    assert analysis.workspace == clean
    assert "was read in its place" in analysis.warnings[0]
    assert len(analysis.digests) == 4


def test_one_file_cannot_stand_for_two(xml):
    path = xml('"A" InputFile="', '"A" InputFile="/one/', '"B" InputFile="', '"B" InputFile="/two/')
    with pytest.raises(InputError, match="could stand for either"):
        read_analysis(path)


def test_only_the_chosen_measurement_must_be_representable(xml):
    gamma = """<Measurement Name="g" Lumi="1" LumiRelErr="0.1"><POI>mu</POI>
    <ConstraintTerm Type="Gamma" RelativeUncertainty=".3">jes</ConstraintTerm></Measurement>"""
    path = xml("</Combination>", gamma + "</Combination>")
    assert any("'g' is left out" in warning for warning in read_analysis(path).warnings)
    with pytest.raises(InputError, match="line 14: the Gamma ConstraintTerm on 'jes'"):
        read_analysis(path, measurement="g")


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ('"1.1" Low', '"1.1" Const="True" Low', "Const on the NormFactor 'k' has no effect"),
        ("<POI>", '<ParamSetting Const="True">jes</ParamSetting><POI>', "no variable 'jes'"),
        ("<POI>", '<ParamSetting Const="true">k</ParamSetting><POI>', "'k' stays free"),
    ],
)
def test_what_root_ignores_is_reported(xml, old, new, warning):
    model = model_of(xml(old, new))
    assert {"k", "jes"} <= free_names(model)
    assert any(warning in sentence for sentence in model.analysis.warnings)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            '"out">',
            '"out"><Function Name="f" Expression="sqrt(mu)" Dependents="mu[0,3]"/>',
            r"top.xml, line 2: the Function 'f' \(sqrt\(mu\)\)",
        ),
        ("<HistoSys", "<HistoFactor", "a.xml, line 17: <HistoFactor> is not supported"),
        ('High="1.2"', 'Hihg="1.2"', "a.xml, line 6: .*Hihg.*'High'"),
        ('High="1.2"', 'High="1,2"', "a.xml, line 6: High .* must be a number"),
        ('Val="1.1"', 'Val="11"', "a.xml, line 11: .*Val between"),
        ('"up"', '"upp"', "a.xml, line 17: .*no histogram 'a/upp'.*'a/up'"),
        ('"up"', '"sig" HistoPathHigh="b"', "a.xml, line 17: 'sig' has 2x3 bins"),
        ('"Poisson"', '"Gamma"', "a.xml, line 12: .*Gaussian or Poisson"),
        ('"s2"', '"ss"', "b.xml, line 5: 'ss' was used before"),
        ("</Sample>", "</Sampel>", "a.xml, line 8, column 5: not valid XML"),
        ("b.xml", "gone.xml", "top.xml, line 4: the file './config/gone.xml'"),
        ("b.xml", "top.xml", "must hold a <Channel>"),
    ],
)
def test_a_refusal_names_the_line(xml, old, new, message):
    with pytest.raises(InputError, match=message):
        read_analysis(xml(old, new))


def test_a_channel_file_is_not_a_workspace(xml):
    with pytest.raises(InputError, match="top-level file"):
        read_analysis(xml().with_name("a.xml"))


def test_a_root_file_is_not_a_workspace(xml, tmp_path):
    with pytest.raises(InputError, match="is a ROOT file"):
        read_analysis(tmp_path / "data/h.root")


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ('<!ENTITY poi SYSTEM "poi.txt">', "defined outside this file"),
        ("", "defined outside this file"),
        ('<!ENTITY a "m"><!ENTITY poi "&a;u">', "refers to others"),
    ],
)
def test_entities_are_neither_fetched_nor_nested(xml, declaration, message):
    path = xml(".dtd'>", f".dtd' [{declaration}]>", "<POI>mu", "<POI>&poi;")
    path.with_name("poi.txt").write_text("mu")
    path.with_name("HistFactorySchema.dtd").write_text('<!ENTITY poi "mu">')
    with pytest.raises(InputError, match=message):
        read_analysis(path)


def test_a_plain_entity_is_read(xml):
    path = xml(".dtd'>", ".dtd' [<!ENTITY poi 'k'>]>", "<POI>mu", "<POI>&poi;")
    assert read_analysis(path).measurement.config.poi == "k"


def test_blinded_data_may_be_absent(xml):
    path = xml('<Data HistoName="data"/>\n  <Stat', '<Data HistoName="later"/>\n  <Stat')
    assert [o.name for o in read_analysis(path, blind=["A"]).workspace.observations] == ["B"]
