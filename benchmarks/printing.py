"""Markdown tables, printed a row at a time because a row can take minutes."""

from collections.abc import Iterable, Sequence


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def print_row(cells: Iterable[object]) -> None:
        padded = (f"{cell!s:{max(len(header), 8)}}" for cell, header in zip(cells, headers, strict=True))
        print("|", " | ".join(padded), "|", flush=True)

    print(f"\n{title}\n")
    print_row(headers)
    print_row(["---"] * len(headers))
    for row in rows:
        print_row(row)
