"""Files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sqlte.errors import Error, first_line
from sqlte.inputs import local_path


def check_writable(path: str | os.PathLike[str], inputs: Iterable[str] = ()) -> None:
    """Refuse a destination before the work for it is done."""
    place, folder = local_path(path), os.path.dirname(os.path.realpath(path))
    if os.path.exists(path) and any(os.path.exists(each) and os.path.samefile(each, path) for each in inputs):
        raise Error("the output would replace an input; choose another path", place)
    if os.path.exists(path) and not os.path.isfile(path):
        raise Error("cannot write it: it is not a regular file", place)
    if not os.path.isdir(folder):
        raise Error(f"cannot write it: there is no folder {folder}", place)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise Error("cannot write it: its folder is not writable", place)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[str]:
    """Yields a draft's path. Once the block has written the draft, it takes the place of `path` in one step."""
    check_writable(path)
    destination = os.path.realpath(path)
    try:
        with tempfile.TemporaryDirectory(prefix=".sqlte-", dir=os.path.dirname(destination)) as folder:
            draft = os.path.join(folder, "draft")
            yield draft
            with open(draft, "rb+") as file:
                os.fsync(file.fileno())
            if os.path.exists(destination):
                shutil.copymode(destination, draft)
            os.replace(draft, destination)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else first_line(error)
        raise Error(f"cannot write it: {reason}", os.fspath(path)) from None


def write_text(path: str | os.PathLike[str], content: str) -> None:
    with replacing(path) as draft, open(draft, "w", encoding="utf-8", newline="\n") as file:
        file.write(content)
