"""Rows of cells as aligned plain text."""

import io
import sys
from collections.abc import Collection, Sequence


def as_text(rows: Sequence[Sequence[str]], *, right: Collection[int] = ()) -> str:
    """One line a row, never wrapped. The columns at the positions in `right` align right.

    >>> print(as_text([["Arm", "Mean"], ["[red]", "0.5"]], right=[1]))
    Arm    Mean
    [red]   0.5
    """
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for position in range(max(map(len, rows), default=0)):
        table.add_column(justify="right" if position in right else "left", no_wrap=True)
    for row in rows:
        table.add_row(*map(Text, row))
    written = io.StringIO()
    console = Console(file=written, width=sys.maxsize, force_terminal=False, force_jupyter=False)
    console.print(table)
    return "\n".join(line.rstrip() for line in written.getvalue().splitlines())
