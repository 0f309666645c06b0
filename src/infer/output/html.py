"""Tables and figures as HTML. Whatever a name holds, it stays text."""

import base64
import html
import re
from collections.abc import Iterable, Sequence

from infer.output.table import Cell, Table, display, one_line

MOST_ROWS = 500


def text(content: object) -> str:
    return html.escape(one_line(str(content)))


def cell_html(cell: Cell) -> str:
    shown = display(cell)
    if isinstance(cell, str):
        # Lets a long name fold, where it has to, at its underscores.
        return text(shown).replace("_", "_<wbr>")
    shown = shown.replace("-", "\N{MINUS SIGN}")
    if asymmetric := re.fullmatch(r"(\S+) (−[\d.]+) (\+[\d.]+)", shown):
        value, down, up = map(text, asymmetric.groups())
        return f'{value}<span class="shifts"><span>{up}</span><span>{down}</span></span>'
    return text(shown)


def _rows(table: Table, body: Sequence[Sequence[Cell]], footer: Sequence[Sequence[Cell]]) -> str:
    kinds = [' class="number"' * table.is_numeric(i) for i in range(len(table.columns))]

    def lines(rows: Iterable[Sequence[Cell]], tag: str = "td") -> str:
        return "\n".join(
            "<tr>"
            + "".join(f"<{tag}{k}>{cell_html(c)}</{tag}>" for k, c in zip(kinds, row, strict=True))
            + "</tr>"
            for row in rows
        )

    wide = " wide" if len(table.columns) > 6 else ""
    return (
        f'<div class="table{wide}"><table><thead>{lines([table.columns], "th")}</thead>'
        f'<tbody>{lines(body)}</tbody><tbody class="totals">{lines(footer)}</tbody></table></div>'
    )


def table_html(table: Table) -> str:
    """The rows that a terminal would leave out are folded away, up to a limit."""
    end = len(table.rows) - table.footer_rows
    body, footer = table.rows[:end], table.rows[end:]
    shown = body[: table.screen_rows]
    parts = [f"<h3>{text(table.title)}</h3>", _rows(table, shown, footer) if table.rows else ""]
    if hidden := len(body) - len(shown):
        more = body[len(shown) :][:MOST_ROWS]
        caption = (
            f"{hidden} more rows" if len(more) == hidden else f"{len(more)} of {hidden} more rows"
        )
        parts.append(f"<details><summary>{caption}</summary>{_rows(table, more, ())}</details>")
    if table.note:
        parts.append(f'<p class="note">{text(table.note)}</p>')
    return "\n".join(parts)


def figure_html(svg: bytes, name: str, inches: float) -> str:
    """As an image, in which a browser runs nothing and fetches nothing."""
    source = "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
    return f'<img alt="{text(name)}" style="--inches:{inches:.1f}" src="{source}">'
