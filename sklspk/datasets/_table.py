"""Reads a table of text cells, as spreadsheets and Windows save it."""

import csv
import io
import re
from collections.abc import Collection, Mapping
from pathlib import Path

import pandas as pd

_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 50
_DECIMAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error


def aliases_of(**spellings: list[str]) -> dict[str, str]:
    """From each column's name and other lower-case spellings to its name."""
    return {spelling: name for name, others in spellings.items() for spelling in [name, *others]}


def _column_name(cell: str, aliases: Mapping[str, str]) -> str:
    plain = re.sub(r"[\s_-]+", "_", cell.strip().lower())
    return aliases.get(plain, cell.strip())


def find_header(
    text: str, required: Collection[str], aliases: Mapping[str, str]
) -> tuple[int, str] | None:
    """The number of lines above the header, and the delimiter that reveals its columns."""
    for above, line in enumerate(text.split("\n", _LINES_BEFORE_HEADER)[:_LINES_BEFORE_HEADER]):
        for delimiter in _DELIMITERS:
            cells = {_column_name(cell.strip(" \"'"), aliases) for cell in line.split(delimiter)}
            if cells >= set(required):
                return above, delimiter
    return None


def parse_table(
    text: str, path: Path, required: Collection[str], aliases: Mapping[str, str]
) -> pd.DataFrame:
    """Stripped strings, indexed by line number. Only blank rows are left out."""
    if (header := find_header(text, required, aliases)) is None:
        raise ValueError(
            f"{path} has no header row with the columns {' and '.join(required)}, separated by "
            f"commas, semicolons or tabs. It starts with {text[:80]!r}."
        )
    above, delimiter = header
    body = io.StringIO(text.split("\n", above)[-1])
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = {}
    try:
        for row in reader:
            rows[above + reader.line_num] = [cell.strip() for cell in row]
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {above + reader.line_num}: {error}. Check the quotation marks."
        ) from error
    names = [_column_name(cell, aliases) for cell in rows.pop(next(iter(rows)))]
    while not names[-1]:
        names.pop()
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise ValueError(f"{path} has two columns for {twice!r}. Rename or delete one.")
    for line, row in rows.items():
        if any(row[len(names) :]):
            raise ValueError(
                f"{path}, line {line}: more cells than the header's {len(names)}. "
                f"Put a cell that holds {delimiter!r} in double quotes."
            )
        rows[line] = (row + [""] * len(names))[: len(names)]
    filled = {line: row for line, row in rows.items() if any(row)}
    table = pd.DataFrame(list(filled.values()), index=list(filled), columns=names, dtype=str)
    if table.empty:
        raise ValueError(f"{path} has a header but no rows.")
    for name in required:
        if (blank := table[name] == "").any():
            raise ValueError(f"{path}, line {blank.idxmax()}: {name} is empty. Fill it in.")
    return table.loc[:, [bool(name) for name in names]]


def parse_numbers(column: pd.Series, path: Path) -> pd.Series:
    """Floats from cells with a decimal point or comma; NaN for an empty cell."""
    has_points = column.str.contains(".", regex=False).any()
    for line, cell in column.items():
        if cell and (not _DECIMAL.fullmatch(cell) or ("," in cell and has_points)):
            raise ValueError(
                f"{path}, line {line}: {column.name} is {cell!r}. Write a plain number such as "
                "12.5, with one kind of decimal mark throughout and no unit or thousands mark."
            )
    return pd.to_numeric(column.str.replace(",", ".").mask(column == "")).astype(float)
