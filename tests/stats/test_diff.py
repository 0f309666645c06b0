from infer.stats.diff import diff
from tests.workspace.examples import changed, example, modifier


def test_order_and_spelling_make_no_difference():
    other = changed("observations/0/data", [49, 27])
    other["channels"].reverse()
    other["channels"][1]["samples"][1]["modifiers"].reverse()
    assert diff(example(), other, strict=True).exit_status == 0


def test_each_difference_has_its_place():
    other = changed("channels/0/samples/1/modifiers/1/data/hi_data/1", 19.5)
    changed("channels/0/samples/2/modifiers", [modifier("k", "normfactor")], other)
    changed("measurements/0/config/parameters/0/fixed", False, other)
    result = diff(example(), other, strict=True)
    assert [(item.place, item.change, item.detail) for item in result.differences] == [
        (
            "channel 'SR', sample 'top', histosys 'jet_scale', hi_data",
            "changed",
            "bin 1; by up to +0.5",
        ),
        ("channel 'SR', sample 'fakes', shapesys 'fake_rate'", "removed", ""),
        ("channel 'SR', sample 'fakes', normfactor 'k'", "added", ""),
        ("measurement 'search', parameter 'lumi', fixed", "added", ""),
    ]
    assert result.exit_status == 1
    assert len(diff(example(), other, tolerance=0.05).differences) == 3


def test_a_repeated_part_is_not_hidden():
    other = changed("channels/1/samples/-", example()["channels"][1]["samples"][0])
    [item] = diff(example(), other).differences
    assert (item.place, item.change) == ("channel 'CR', sample 'top' (repeat 1)", "added")
