from infer.output.table import Measured, Table
from infer.output.terminal import print_tables


def test_a_table_too_wide_for_the_terminal_keeps_its_numbers_whole(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "60")
    values = [Measured(1000.0 + 10 * n, 150.0) for n in range(9)]
    print_tables([Table("Yields", ["Channel", *"abcdefghi"], [["signal_region", *values]])])
    shown = capsys.readouterr().out
    assert all(f"{1000 + 10 * n} ± 150" in shown for n in range(9))
    assert shown.count("signal_region") == 3
