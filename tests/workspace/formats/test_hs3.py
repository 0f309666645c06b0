import json

import numpy as np
import pytest

from infer.errors import InputError
from infer.workspace.read import read_analysis
from tests.workspace.formats.helpers import free_names, model_of, yields

AXES = [{"name": "x", "edges": [0, 1, 5]}]
STAT = {"name": "staterror", "type": "staterror", "constraint_type": "Gauss"}


def example():
    """In the style of ROOT's exporter."""
    lumi = {"name": "Lumi", "type": "normfactor", "constraint_name": "lumiConstraint"}
    signal = [
        lumi,
        {"name": "mu", "parameter": "mu", "type": "normfactor"},
        {"name": "one", "parameter": "alpha_jes", "type": "normsys", "data": {"hi": 2, "lo": 0.9}},
    ]
    templates = {"hi": {"contents": [12, 21]}, "lo": {"contents": [9, 19]}}
    background = [
        {"name": "other", "parameter": "alpha_jes", "type": "histosys", "data": templates},
        {"name": "s", "type": "shapesys", "constraint_type": "Poisson", "data": {"vals": [0.1, 0]}},
        {"name": "f", "type": "shapesys", "constraint_type": "Gauss", "data": {"vals": [0, 0]}},
        STAT,
    ]
    samples = [
        {"name": "sig", "data": {"contents": [1, 2]}, "modifiers": signal},
        {"name": "bkg", "data": {"contents": [10, 20], "errors": [1, 4]}, "modifiers": background},
    ]
    values = [
        {"name": "nominalLumi", "value": 1.0, "const": True},
        {"name": "gamma_f_bin_1", "value": 1.5, "const": True},
    ]
    constraint = {"type": "gaussian_dist", "x": "Lumi", "mean": "nominalLumi", "sigma": 0.02}
    return {
        "metadata": {"hs3_version": "0.2"},
        "analyses": [
            {"name": name, "likelihood": name, "parameters_of_interest": ["mu"]}
            for name in ("asimov", "real")
        ],
        "likelihoods": [
            {"name": "asimov", "distributions": ["model_SR"], "data": ["asimovData_SR"]},
            {"name": "real", "distributions": ["model_SR"], "data": ["obsData_SR"]},
        ],
        "data": [
            {"name": "asimovData_SR", "type": "binned", "axes": AXES, "contents": [11, 32]},
            {"name": "obsData_SR", "type": "binned", "axes": AXES, "contents": [14, 35]},
        ],
        "distributions": [
            {"name": "model_SR", "type": "histfactory_dist", "axes": AXES, "samples": samples},
            {"name": "lumiConstraint", **constraint},
        ],
        "domains": [{"name": "default_domain", "axes": [{"name": "mu", "min": -2}]}],
        "parameter_points": [{"name": "default_values", "parameters": values}],
    }


def modifiers(document, sample):
    return document["distributions"][0]["samples"][sample]["modifiers"]


@pytest.fixture
def save(tmp_path):
    def write(document):
        path = tmp_path / "model.json"
        path.write_text(json.dumps(document, indent=1))
        return path

    return write


def test_the_model(save):
    model = model_of(save(example()))
    table = model.parameters
    free = {"mu", "lumi", "jes", "s[0]", "f[0]", "staterror_SR[0]", "staterror_SR[1]"}
    assert free_names(model) == free
    assert yields(model, jes=1, lumi=1.1) == pytest.approx([2.2 + 12, 4.4 + 1.5 * 21])
    assert table.tau[table.index("s[0]")] == pytest.approx(100)
    assert table.sigma[table.matching("staterror_SR")] == pytest.approx([0.1, 0.2])
    assert not table.constrained[table.index("f[0]")]
    assert (table.lower[model.poi], model.stated_poi_upper) == (-2, np.inf)
    assert model.channels[0].edges == [0, 1, 5]


def test_real_data_come_first_unless_asked(save):
    assert model_of(save(example())).observed.tolist() == [14, 35]
    assert model_of(save(example()), measurement="asimov").observed.tolist() == [11, 32]


def test_two_dimensions_in_roots_orders(save):
    document = example()
    axes = [{"name": name, "min": 0, "max": n, "nbins": n} for name, n in (("x", 2), ("y", 3))]
    widths = {"name": "s", "type": "shapesys", "data": {"vals": [0.1, 0.4, 0.2, 0.5, 0.3, 0.6]}}
    sample = {"name": "b", "data": {"contents": [1, 2, 3, 4, 5, 6]}}
    sample["modifiers"] = [widths, {"name": "mu", "type": "normfactor"}]
    document["distributions"][0] |= {"axes": axes, "samples": [sample]}
    points = {"entries": [[0.5, 1.5], [1.5, 0.5]], "weights": [7, 8]}
    document["data"][1] = {"name": "obsData_SR", "type": "unbinned", "axes": axes, **points}
    model = model_of(save(document))
    assert model.observed.tolist() == [0, 7, 0, 8, 0, 0]
    assert model.parameters.sigma[1:] == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])


def test_a_pyhf_sample_may_be_named_distributions(save):
    factor = {"name": "mu", "type": "normfactor", "data": None}
    sample = {"name": "distributions", "data": [1], "modifiers": [factor]}
    workspace = {
        "channels": [{"name": "c", "samples": [sample]}],
        "observations": [{"name": "c", "data": [1]}],
        "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": []}}],
        "version": "1.0.0",
    }
    assert read_analysis(save(workspace)).workspace.version == "1.0.0"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d["distributions"][0].update(type="mixture_dist"), "mixture_dist 'model_SR'"),
        (lambda d: d["distributions"][1].update(type="lognormal_dist"), "lognormal_dist"),
        (lambda d: d["distributions"][1].update(mean="other"), "'other' to be a constant"),
        (lambda d: d.update(functions=[{"name": "mu", "type": "product"}]), "function 'mu'"),
        (lambda d: modifiers(d, 0).append({"name": "c", "type": "custom"}), "custom modifier 'c'"),
        (lambda d: modifiers(d, 0)[2].update(interpolation=1), "interpolation 1"),
        (lambda d: modifiers(d, 0)[2].update(constraint_type="Poisson"), "Poisson constraint"),
        (lambda d: modifiers(d, 0)[2].update(power=2), "unknown field `power`"),
        (lambda d: modifiers(d, 0)[2].pop("data"), "lacks its hi and lo"),
        (lambda d: modifiers(d, 1)[1].update(constraint_type="Lognormal"), "Lognormal"),
        (lambda d: modifiers(d, 1)[1].update(parameters=["g", "g"]), "only some"),
        (lambda d: modifiers(d, 0).append(STAT), "'sig' needs 2 finite errors"),
        (lambda d: d["data"][1].update(contents=[1]), "needs 2 finite contents"),
        (lambda d: d["data"][1].update(axes=[{"name": "x", "edges": [0, 2, 5]}]), "different bins"),
        (lambda d: d["distributions"][0].update(default_interpolation=1), "interpolation 1"),
        (lambda d: modifiers(d, 0)[1].update(parameters=["k"]), "one 'parameter'"),
        (lambda d: d["analyses"][1].update(prior="p"), "prior 'p'"),
        (lambda d: d["likelihoods"][1].update(data=["obsData"]), "no data set 'obsData'"),
        (lambda d: d["metadata"].update(hs3_version="0.3"), "newer"),
    ],
)
def test_a_refusal_names_the_line(save, change, message):
    document = example()
    change(document)
    with pytest.raises(InputError, match=rf"model.json, line \d+: .*{message}"):
        read_analysis(save(document))


def test_roots_export_is_the_xmls_model(shared):
    sources = ("hs3/fourtop.json", "fourtop-xml/combination.xml")
    hs3, xml = (model_of(shared / "formats" / source) for source in sources)
    assert free_names(hs3) == free_names(xml)
    rng = np.random.default_rng(0)
    pulls = {name: rng.normal() for name in sorted(free_names(xml)) if name.startswith("ATLAS")}
    assert sorted(yields(hs3, **pulls)) == pytest.approx(sorted(yields(xml, **pulls)), rel=1e-6)


def test_an_interpolation_may_be_spelt_out(save):
    document = example()
    plain = read_analysis(save(document)).workspace
    rule = {"type": "mult", "in": "poly6", "out": "exp"}
    document["distributions"][0]["default_interpolation"] = rule
    modifiers(document, 1)[0]["interpolation"] = {"type": "add", "in": "poly6", "out": "poly1"}
    assert read_analysis(save(document)).workspace == plain


def test_blinded_data_may_be_absent(save):
    assert read_analysis(save(example() | {"data": []}), blind=["SR"]).workspace.observations == []
