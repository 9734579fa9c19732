"""Which files a path, a folder or a pattern names, and their format."""

import glob
import os

from sqlte.errors import Error, listed, shown
from sqlte.inputs import FORMATS, local_path, suffix

_NOT_READ = (".xlsx", ".xls", ".ods", ".zip", ".feather", ".arrow", ".orc", ".avro", ".zst", ".bz2", ".xz")
_OTHER_ROWS = (".csv", ".tsv", ".jsonl", ".ndjson", ".feather", ".arrow", ".orc", ".avro")
_TABLE_LOGS = ("_delta_log", ".hoodie", os.path.join("metadata", "*.metadata.json"))


def paths_of(path: str) -> list[str]:
    if os.path.isdir(local_path(path)):
        return _parts(path)
    found = [path] if path == "-" or os.path.exists(path) else glob.glob(path, recursive=True)
    if files := sorted(each for each in found if not os.path.isdir(each)):
        return files
    raise Error("no such file" + ("" if suffix(path) else "; for a table, pass its connection to run()"), path)


def _parts(folder: str) -> list[str]:
    """A folder's Parquet files, whatever their names. Writers mark the files that are no parts with _ or a dot."""
    if any(glob.glob(os.path.join(glob.escape(folder), log)) for log in _TABLE_LOGS):
        problem = "the folder is a Delta, Iceberg or Hudi table, whose files also hold deleted rows"
        raise Error(f"{problem}; read it with --query, or export it", folder)
    parts, others = [], []
    for name in sorted(glob.glob("**", root_dir=folder, recursive=True)):
        path = os.path.join(folder, name)
        hidden = any(step.startswith("_") and "=" not in step for step in name.split(os.sep))
        if hidden or os.path.isdir(path):
            continue
        if FORMATS.get(suffix(path)) == "parquet" or _starts_as_parquet(path):
            parts.append(path)
        elif suffix(path) in _OTHER_ROWS:
            others.append(name)
    if not parts:
        raise Error("the folder holds no Parquet files; for other files give a pattern such as 'data/*.csv'", folder)
    if others:
        fix = "move it, or give a pattern such as 'data/*.parquet'"
        raise Error(f"the rows of {shown(others[0])} would be left out, since it is not Parquet; {fix}", folder)
    return parts


def _starts_as_parquet(path: str) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    try:
        with open(path, "rb") as file:
            return file.read(5) == b"PAR1\x15"
    except OSError as error:
        raise Error(f"cannot read it: {error.strerror}", path) from None


def format_of(paths: list[str], title: str) -> str:
    """One of the values of `FORMATS`. A query without a file is DuckDB's."""
    suffixes = {suffix(path) for path in paths}
    if unread := suffixes.intersection(_NOT_READ):
        raise Error(f"cannot read {unread.pop()} files; save it as CSV or Parquet", title)
    formats = {FORMATS.get(suffix(path)) or ("parquet" if _starts_as_parquet(path) else "csv") for path in paths}
    if len(formats) > 1:
        raise Error(f"matches files of several formats, {listed(sorted(suffixes))}; narrow it", title)
    return formats.pop() if formats else "duckdb"
