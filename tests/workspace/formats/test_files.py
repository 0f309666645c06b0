import numpy as np
import pytest
import uproot
from uproot.writing.identify import to_TAxis, to_TH1x

from infer.workspace.formats.files import Files


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "f4", "f8"])
@pytest.mark.parametrize("compression", [None, uproot.ZLIB(1), uproot.LZ4(1)])
def test_every_kind_of_th1(tmp_path, dtype, compression):
    stored, axis = np.array([9, 4, -1, 0, 9], dtype), to_TAxis("xaxis", "", 3, 0.0, 6.0)
    with uproot.recreate(tmp_path / "h.root", compression=compression) as file:
        file["d/h"] = to_TH1x(None, "", stored, 1.0, 1.0, 1.0, 0.0, 0.0, None, axis)
    with Files(tmp_path) as files:
        histogram = files.histogram("h.root", "/d//h", "here")
        assert (histogram.contents.tolist(), histogram.errors.tolist()) == ([4, -1, 0], [2, 1, 0])
        assert histogram.edges == [0, 2, 4, 6]
        present = [files.has("h.root", name, "here") for name in ("d/h", "d/g", "e/h", "h")]
        assert present == [True, False, False, False]


def test_three_dimensions(tmp_path):
    contents = np.arange(24.0).reshape(2, 3, 4)
    with uproot.recreate(tmp_path / "h.root") as file:
        file["h"] = contents, [np.arange(n + 1.0) for n in contents.shape]
    with Files(tmp_path) as files:
        histogram = files.histogram("h.root", "h", "here")
    assert (histogram.shape, histogram.contents.tolist()) == ((2, 3, 4), list(range(24)))


@pytest.mark.parametrize("name", ["datacards/htt_input.root", "root-example/data/ShapeSys2D.root"])
def test_roots_own_histograms_are_read_as_uproot_reads_them(shared, name):
    with uproot.open(shared / "formats" / name) as file, Files(shared / "formats") as files:
        keys = file.keys(filter_classname="TH*")[::7]
        assert keys
        for key in keys:
            histogram = files.histogram(name, key, "here")
            assert histogram.contents.tolist() == file[key].values().ravel().tolist()
            assert histogram.errors == pytest.approx(file[key].errors().ravel())
