import zipfile
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from openpyxl.styles import Font

from deroman.models.errors import DeromanError
from deroman.normalize.formats.posts import read_columns
from deroman.normalize.formats.tables.writers import write_table
from tests.normalize.formats.files import convert, posts, write


@pytest.fixture
def report():
    book = openpyxl.Workbook()
    book.active.append(["privet", "notes"])
    sheet = book.create_sheet("Posts")
    sheet.append([None, "March"])
    sheet.append([])
    sheet.append([None, "Date", "From", "Message"])
    sheet.append([None, datetime(2024, 3, 14, 9), "vera", "- privet <&>", "=1+1"])
    sheet.append([])
    sheet.append([None, None, 7, "spasibo"])
    for cell in ("D4", "F4", "K4"):
        sheet[cell].font = Font(bold=True)
    book.save("report.xlsx")
    return Path("report.xlsx")


@pytest.mark.parametrize("blocks", ["tmp_path", "small_blocks"])
def test_a_workbook_only_gains_cells(report, blocks, request):
    request.getfixturevalue(blocks)
    output = convert(report)
    sheet = openpyxl.load_workbook(output)["Posts"]
    assert [sheet[f"F{row}"].value for row in range(1, 7)] == [
        None,
        None,
        "native",
        "- привет <&>",
        None,
        "спасибо",
    ]
    assert (sheet["F4"].data_type, sheet["G4"].value, sheet["H4"].data_type) == ("s", "ru", "n")
    assert (sheet["B1"].value, sheet["E4"].value) == ("March", "=1+1")
    assert sheet["D4"].font.bold and sheet["K4"].font.bold
    with zipfile.ZipFile(report) as old, zipfile.ZipFile(output) as new:
        assert [n for n in old.namelist() if old.read(n) != new.read(n)] == [
            "xl/worksheets/sheet2.xml"
        ]


def test_a_workbook_as_posts(report):
    assert [(p["author"], p["created_at"], p["text"]) for p in posts(report)] == [
        ("vera", datetime(2024, 3, 14, 9, tzinfo=UTC), "- privet <&>"),
        ("7", None, "spasibo"),
    ]


def test_a_new_workbook_has_no_formulas_and_loses_nothing():
    texts = ["=1+1", "#N/A", "a\x01b\rc", " да "]
    write_table(Path("sheet.xlsx"), pa.table({"text": texts, "n": [1, 10**18 + 1, None, -2]}))
    sheet = openpyxl.load_workbook("sheet.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [cell.value for cell in sheet["B"]] == ["n", 1, str(10**18 + 1), None, -2]
    assert read_columns(Path("sheet.xlsx"))["text"].to_pylist() == texts


def test_a_cell_too_long_for_excel_is_refused():
    with pytest.raises(DeromanError, match=r"row 2 .* 32,767 characters"):
        write_table(Path("sheet.xlsx"), pa.table({"text": ["a" * 40_000]}))
    assert list(Path().iterdir()) == []


def test_a_broken_workbook_is_named(report):
    with pytest.raises(DeromanError, match=r"cut\.xlsx: .*cut short"):
        convert(write("cut.xlsx", report.read_bytes()[:2000]))
