import pytest
import yaml

import infer
from infer.output.hepdata.schema import names, point
from infer.output.hepdata.submission import hepdata
from infer.stats.diagnostics.report import report
from tests.diagnostic_workspaces import hostile, regions

# The validator leaves its files open, and uses old names of jsonschema.
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::ResourceWarning")


def validate(**where):
    module = pytest.importorskip("hepdata_validator.full_submission_validator")
    validator = module.FullSubmissionValidator(autoload_remote_schemas=False)
    valid = validator.validate(**{key: str(path) for key, path in where.items()})
    assert valid, [m.message for own in validator.get_messages().values() for m in own]


def read(folder):
    _, *entries = yaml.safe_load_all((folder / "submission.yaml").read_bytes())
    return {e["name"]: yaml.safe_load((folder / e["data_file"]).read_bytes()) for e in entries}


def column(table, qualifier):
    columns = table["dependent_variables"]
    return next(c["values"] for c in columns if c["qualifiers"][0]["value"] == qualifier)


def test_a_report_is_accepted_and_keeps_its_numbers(tmp_path):
    display = {"channels": {"SR": {"edges": [0, 100, 300], "axis": "$m$ [GeV]"}}}
    result = report(regions(), display=display)
    hepdata(result, tmp_path, energy=13000, reactions="P P --> X")
    validate(directory=tmp_path)
    tables = read(tmp_path)
    assert {"Correlations", "Pulls", "Uncertainty breakdown", "Pre-fit yields"} <= set(tables)

    (expected,) = column(tables["Upper limit"], "Expected")
    one, two = (error["asymerror"] for error in expected["errors"])
    band = [
        expected["value"] + s for s in (two["minus"], one["minus"], 0, one["plus"], two["plus"])
    ]
    assert band == pytest.approx(result.limit.expected, rel=1e-4)

    bins = tables["Post-fit yields in SR"]
    assert bins["independent_variables"][0] == {
        "header": {"name": "$m$", "units": "GeV"},
        "values": [{"low": 0, "high": 100}, {"low": 100, "high": 300}],
    }
    assert column(bins, "Data") == [{"value": 150}, {"value": 95}]
    errors = [own["errors"][0]["symerror"] for own in column(bins, "Total")]
    assert errors == pytest.approx(result.yields.channels["SR"].postfit.total.errors, rel=1e-4)
    ups = [own.postfit_up for own in result.impacts.impacts.values()]
    found = [own["value"] for own in tables["Impacts"]["dependent_variables"][1]["values"]]
    assert found == pytest.approx(ups, rel=1e-4)


def test_a_grids_contours_are_accepted(workspaces, tmp_path):
    plane = workspaces / "plane"
    result = infer.grid(plane / "background.yaml", patchset=plane / "patchset.json")
    hepdata(result, tmp_path)
    validate(directory=tmp_path)
    tables = read(tmp_path)
    contour = next(
        t for name, t in tables.items() if name.startswith("Exclusion contour, observed")
    )
    xs, ys = (contour[f"{kind}_variables"][0]["values"] for kind in ("independent", "dependent"))
    for x, y, vertex in zip(xs, ys, result.contours["observed"][0], strict=True):
        assert (x["value"], y["value"]) == pytest.approx(vertex, rel=1e-4)
    assert len(column(tables["Upper limits"], "Observed")) == len(result.points)


def test_hostile_and_long_names_stay_inside(tmp_path):
    document = hostile()
    for part in (*document["channels"], *document["observations"]):
        part["name"] = "../" * 30 + part["name"]
    folder = tmp_path / "a" / "b"
    hepdata([infer.yields(document), infer.impacts(document)], folder)
    validate(directory=folder)
    assert {path.parent for path in tmp_path.rglob("*.yaml")} == {folder}
    assert b"<script>" not in (folder / "submission.yaml").read_bytes()
    assert len(read(folder)) == 8


def test_blinded_data_stay_out(tmp_path):
    model = infer.load(regions(), blind="SR")
    hepdata([infer.yields(model), infer.limit(model)], tmp_path)
    tables = read(tmp_path)
    assert column(tables["Post-fit yields"], "Data") == [{"value": 1200}, {"value": "-"}]
    assert len(tables["Upper limit"]["dependent_variables"]) == 1


def test_what_hepdata_would_refuse_is_not_written():
    assert point(3.0, {"total": 0.0, "band": (0.0, None)}) == {"value": 3.0}
    assert names(["100-200", "a-b"]) == [{"value": "100 to 200"}, {"value": "a-b"}]
    assert point(1234567.89, {"total": 1.5})["value"] == pytest.approx(1234567.89, abs=0.06)


def test_the_command_takes_saved_results(cli, workspaces, tmp_path):
    for name, options in (("a", []), ("b", ["--cl", 0.9])):
        cli("limit", workspaces / "search.json", *options, "-o", tmp_path / f"{name}.json")
    cli("gof", workspaces / "search.json", "-o", tmp_path / "gof.json")
    saved = [tmp_path / "a.json", tmp_path / "b.json"]
    assert cli("hepdata", *saved, "-o", tmp_path / "out.zip").status == 0
    validate(archive=tmp_path / "out.zip")
    assert cli("hepdata", *saved, "-o", tmp_path / "out").status == 0
    assert list(read(tmp_path / "out")) == ["Upper limit, a", "Upper limit, b"]

    for arguments, words in (
        ([saved[0], "-o", tmp_path / "out"], "also holds"),
        ([saved[0], "-o", tmp_path], "holds an input"),
        ([tmp_path / "gof.json", "-o", tmp_path / "new"], "no HEPData table"),
    ):
        done = cli("hepdata", *arguments)
        assert done.status == 2 and words in done.stderr


def test_edited_descriptions_are_not_overwritten(tmp_path):
    result, path = infer.limit(regions()), tmp_path / "submission.yaml"
    assert hepdata(result, tmp_path) == hepdata(result, tmp_path, energy=13000)
    edited = path.read_text().replace("description: ", "description: Figure 3. ")
    path.write_text(edited)
    with pytest.raises(infer.InputError, match="edits that would be lost"):
        hepdata(result, tmp_path)
    assert path.read_text() == edited
