"""Excel's "Strict Open XML Spreadsheet", whose namespaces openpyxl doesn't know."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

# A part declares its namespaces in its first tag.
_HEAD = 1 << 16
_STRICT = re.compile(rb"""((?:xmlns(?::\w+)?|Type)=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_TRANSITIONAL = rb"\1http://schemas.openxmlformats.org/\2/2006/"


@contextmanager
def as_transitional(path: Path) -> Iterator[Path]:
    """The workbook itself or, if it is strict, a temporary copy in the usual namespaces."""
    with ZipFile(path) as archive:
        books = [name for name in archive.namelist() if name.endswith("workbook.xml")]
        strict = any(_STRICT.search(archive.read(name)) for name in books)
    if not strict:
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "book.xlsx")
        with ZipFile(path) as old, ZipFile(copy, "w", ZIP_DEFLATED, compresslevel=1) as new:
            for name in old.namelist():
                with old.open(name) as source, new.open(name, "w", force_zip64=True) as target:
                    target.write(_STRICT.sub(_TRANSITIONAL, source.read(_HEAD)))
                    shutil.copyfileobj(source, target)
        yield copy
