"""Telling what kind of file this is, by its content, and reading it as a table."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from perceptron_lab.datasets import grid
from perceptron_lab.datasets.delimited import content_lines, read_delimited
from perceptron_lab.datasets.table import Table, listing, tidy
from perceptron_lab.extras import needing_lab
from perceptron_lab.text import decode, display_name, read_bytes
from spec import InputError

NPY = b"\x93NUMPY"
WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
LIBSVM_LINE = re.compile(
    r"^[ \t]*[-+]?[\d.]+([ \t]+qid:\d+)?[ \t]+\d+:[-+\w.]+(\s|$)", re.MULTILINE
)
MAX_LIBSVM_INDEX = 10**7


def read_table(
    source: str, header: bool | None = None, decimal: str | None = None, sheet: str | None = None
) -> Table:
    name = display_name(source)
    if Path(source).is_file() and read_bytes(source, len(NPY)) == NPY:
        return _read_npy(source, name)
    data = read_bytes(source)
    if data.startswith(NPY):
        return _read_npy(io.BytesIO(data), name)
    if data.startswith(WORKBOOK):
        return _read_workbook(data, name, header, decimal, sheet)
    text = decode(data, name)
    del data
    if LIBSVM_LINE.search(text[:20_000].replace("\r", "\n")):
        return _read_libsvm(text, name)
    return read_delimited(text, name, header, decimal)


def _read_npy(file: str | io.BytesIO, name: str) -> Table:
    try:
        values = np.load(file, mmap_mode="r" if isinstance(file, str) else None)
    except (ValueError, OSError, EOFError) as error:
        raise InputError(f"{name} is not a whole array of numbers: {error}") from None
    if values.ndim != 2 or values.dtype.kind not in "biuf" or not values.size:
        found = f"{values.dtype} in the shape {values.shape}"
        raise InputError(f"{name} must hold rows and columns of numbers, not {found}")
    return Table(name, None, values, range(1, len(values) + 1), line_word="row")


def _read_workbook(
    data: bytes, name: str, header: bool | None, decimal: str | None, sheet: str | None
) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet and sheet not in book.sheet_names:
            raise InputError(f"{name} has no sheet {sheet!r}; it has {listing(book.sheet_names)}")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for title in ([sheet] if sheet else visible)
        }
    except CalamineError as error:
        raise InputError(f"{name} is an archive, but no .xlsx workbook: {error}") from None
    filled = {title: cells for title, cells in sheets.items() if _rows_with_numbers(cells) > 1}
    if len(filled) > 1:
        raise InputError(f"{name} has data on the sheets {listing(list(filled))}; give --sheet")
    title, cells = next(iter((filled or sheets).items()))
    written = {k: row for k, raw in enumerate(cells, 1) if any(row := list(map(_as_text, raw)))}
    rows, lines = list(written.values()), list(written)
    layout = grid.find_layout(rows[: grid.SAMPLE_ROWS], name, header)
    if len(book.sheet_names) > 1:
        layout.notes.append(f"every sheet but {tidy(title)!r}")
    rows, lines = rows[layout.start :], lines[layout.start :]
    typed = [tidy(x) for row in cells[: grid.SAMPLE_ROWS] for x in row if isinstance(x, str)]
    if (decimal or grid.decimal_mark(typed, name, is_usual=False)) == ",":
        # Only numbers stored as text have a mark; the others were written above with a point.
        rows = [[re.sub(r"^([-+]?\d*),(\d+)$", r"\1.\2", cell) for cell in row] for row in rows]
    blocks = [grid.read_rows(rows, lines, layout.width, ".", f"{name}, row")]
    table = grid.assemble(name, layout, blocks if rows else [], lines)
    table.line_word = "row"
    return table


def _as_text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else tidy(str(cell))


def _rows_with_numbers(cells: list[list[Any]]) -> int:
    return sum(any(grid.looks_numeric(str(x)) for x in row) for row in cells[: grid.SAMPLE_ROWS])


def _read_libsvm(text: str, name: str) -> Table:
    """The label becomes column 0, and each feature is named by its index."""
    with needing_lab("reading a LIBSVM file"):
        from scipy import sparse
        from sklearn.datasets import load_svmlight_file

    def parse(some: list[str]) -> Any:
        X, y = load_svmlight_file(io.BytesIO("\n".join(some).encode()), zero_based=True)
        if X.shape[1] > MAX_LIBSVM_INDEX + 1:
            raise ValueError(f"an index is above the limit of {MAX_LIBSVM_INDEX:,}")
        return X, y

    lines, numbers, _ = content_lines(text)
    try:
        X, y = parse(lines)
    except (ValueError, OverflowError) as error:
        low, high = 0, len(lines)  # the library names no line, so find it by halving
        while high - low > 1:
            middle = (low + high) // 2
            try:
                parse(lines[low:middle])
                low = middle
            except (ValueError, OverflowError):
                high = middle
        raise InputError(f"{name}, line {numbers[low]}: not a LIBSVM row: {error}") from None
    first = 0 if (X.indices == 0).any() else 1
    values = sparse.hstack([sparse.csr_array(y[:, None]), X[:, first:]], format="csr")
    return Table(name, ["label", *map(str, range(first, X.shape[1]))], values, numbers)
