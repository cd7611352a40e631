"""``load_trials``."""

import re
from pathlib import Path

import pandas as pd

from sklspk.datasets._table import aliases_of, find_header, parse_table, read_text
from sklspk.typing import FilePath

_ALIASES = aliases_of(
    enroll=["enrol", "enrollment", "enrolment", "enroll_id", "modelid", "model_id", "model"],
    test=["test_id", "segmentid", "segment_id", "segment"],
    target=["targettype", "target_type", "label", "key", "is_target"],
    side=["channel"],
)
_VERDICTS = {
    **dict.fromkeys(["1", "1.0", "target", "tgt", "true", "yes", "same"], True),
    **dict.fromkeys(["0", "0.0", "-1", "nontarget", "non-target", "imp", "impostor"], False),
    **dict.fromkeys(["false", "no", "different"], False),
}
_FORMS = "'1 enroll test', 'enroll test target', 'enroll test', or a table with such a header"


def _headless(text: str, path: Path) -> pd.DataFrame:
    lines = {number: line.strip() for number, line in enumerate(text.split("\n"), 1)}
    lines = {n: line for n, line in lines.items() if line.strip(",;\t ") and line[0] != "#"}
    if not lines:
        raise ValueError(f"{path} holds no trials. Its lines must be {_FORMS}.")
    last = lines[max(lines)]
    mark = next((mark for mark in "\t;," if mark in last), None)
    rows = {n: [c.strip(' "') for c in line.strip(mark).split(mark)] for n, line in lines.items()}
    width = len(rows[max(rows)])
    for number, row in rows.items():
        if len(row) != width or not all(row) or not 2 <= width <= 4:
            raise ValueError(f"{path}, line {number}: {lines[number]!r} is not {_FORMS}.")
    table = pd.DataFrame(list(rows.values()), index=list(rows), dtype=str)
    if {"enroll", "test"} <= set(header := list(table.iloc[0].str.lower().replace(_ALIASES))):
        return table.iloc[1:].set_axis(header, axis=1)
    if width != 3:
        return table.set_axis(["enroll", "test", "side", "target"][:width], axis=1)
    first, final = (table[column].str.lower().isin(_VERDICTS).mean() for column in (0, 2))
    if first == final == 1 and re.fullmatch(r"[-\d.]+", table[2].iloc[0]):
        raise ValueError(
            f"{path}: either end could be the label. Add the header enroll,test,target."
        )
    names = ["target", "enroll", "test"] if first > final else ["enroll", "test", "target"]
    return table.set_axis(names, axis=1)


def load_trials(path: FilePath) -> pd.DataFrame:
    """Read a list of verification trials.

    It reads VoxCeleb's ``1 enroll test``, Kaldi's ``enroll test target``, pairs with no label,
    and tables with a header: NIST's ``modelid segmentid side targettype``, or ``enroll``, ``test``
    and ``target``. Where a key uses both sides of calls, a test's id is ``segment:side``.

    Returns
    -------
    DataFrame
        The ids ``enroll`` and ``test`` as text, ``target`` as bool if it is given, and any other
        columns as text.
    """
    path = Path(path).expanduser()
    text, required = read_text(path), ["enroll", "test"]
    has_header = find_header(text, required, _ALIASES)
    table = parse_table(text, path, required, _ALIASES) if has_header else _headless(text, path)
    for name in required:
        table[name] = table[name].str.replace("\\", "/")
    if "side" in table and table["side"].str.lower().nunique() > 1:
        table["test"] += ":" + table["side"].str.lower()
    if "target" in table:
        verdicts = table["target"].str.lower().map(_VERDICTS)
        if (unknown := verdicts.isna()).any():
            line = unknown.idxmax()
            raise ValueError(
                f"{path}, line {line}: {table['target'][line]!r} is no label. Write target or "
                "nontarget, or 1 or 0."
            )
        table["target"] = verdicts.astype(bool)
    leading = [name for name in (*required, "target") if name in table]
    return table[leading + [name for name in table if name not in leading]].reset_index(drop=True)
