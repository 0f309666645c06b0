import pytest

from infer.errors import InputError
from infer.stats.grid.cross_sections import read_cross_sections
from infer.stats.grid.result import Axis

PLACES = {"low": {"x1": 100.0, "x2": 1.0}, "middle": {"x1": 150.0, "x2": 2.0}}


@pytest.fixture
def read(tmp_path):
    def call(text):
        (path := tmp_path / "table.csv").write_text(text)
        return read_cross_sections(path, PLACES, [Axis(name="x1", logarithmic=False)])

    return call


@pytest.mark.parametrize(
    "text",
    [
        "mass,xsec [pb],error\n100,4,0.4\n200,0.25,0.025\n",
        "Theory\nm_stop (GeV);Cross-section (pb);Uncertainty\n200;0,25;10%\n100;4;10 %\n",
        "# x1 sigma[pb] unc[%]\n100 4 10\n200 0.25 10\n",
        "x1,x2,xs [pb],err [pb]\n100,1,4,0.4\n150,1,7,1\n150,2,1,0.1\n",
    ],
)
def test_the_logarithm_is_interpolated_however_the_table_is_typed(read, text):
    found = read(text)
    assert found.values == {"low": pytest.approx((4, 0.4)), "middle": pytest.approx((1, 0.1))}
    assert (found.unit, found.warnings) == ("pb", [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mass,xsec\n100,4\n140,1\n", "for 'middle' at x1 = 150. It goes from 100 to 140"),
        ("x1,x2,xsec\n100,1,4\n200,2,1\n", "for 'middle' at x1 = 150, x2 = 2"),
        ("mass,xsec\n100,4\n100,3\n200,1\n", "lines 2 and 3 are for the same point"),
        ("mass,xsec\n100,4\n200,0\n", "line 3: a cross-section must be above 0"),
        ("mass,xsec [pb],error [fb]\n100,4,1\n200,1,1\n", "in % or in 'pb'"),
        ("a,b,xsec\n100,1,4\n", "named after a coordinate"),
    ],
)
def test_a_table_that_cannot_give_the_values_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_columns_that_are_not_used_are_named(read):
    assert "'k-factor'" in read("mass,xsec,k-factor\n100,4,1.2\n200,1,1.3\n").warnings[0]
