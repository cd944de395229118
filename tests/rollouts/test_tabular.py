"""Tables as spreadsheets and data frames save them."""

import datetime
import decimal
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from rollouts.formats import Mapping
from rollouts.formats.tabular import documents
from tests.rollouts.files import lines, write, write_zip
from tests.rollouts.mapped import read, summary

HEADER = ["prompt", "response", "score", "step"]
ROWS = [["Café?", 'Oui, "bien".\nSûr', 0.5, 1], ["2 + 2?", "4", -1.25, 1200]]
CLEAN = [("Café?", 'Oui, "bien".\nSûr', 0.5, 1), ("2 + 2?", "4", -1.25, 1200)]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
CSV = 'prompt,response,score,step\nCafé?,"Oui, ""bien"".\nSûr",0.5,1\n2 + 2?,4,-1.25,1200\n'
EUROPEAN = 'Prompt;Response;Score;Step\nCafé?;"Oui, ""bien"".\nSûr";0,5;1\n2 + 2?;4;-1,25;1.200\n'


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.encode("utf-8-sig"),
        CSV.encode("utf-16"),
        CSV.encode("cp1252"),
        CSV.replace("\n", "\r\n"),
        EUROPEAN,
        "sep=;\n" + EUROPEAN,
        "Run 7,,,\nExported by,Ann,,\n,,,\n" + CSV.replace("\n2 +", "\n\n,,,\n2 +") + ",,,\n",
        CSV.replace("prompt,response,score,step", " PROMPT ,Response,Score (0-1),globalStep"),
        CSV.replace("\n2 +", "\nprompt,response,score,step\n2 +"),
        CSV.replace("0.5,1", '50%,"1.0"').replace("-1.25,1200", '(1.25),"1,200"'),
        'prompt\tresponse\tscore\tstep\nCafé?\t"Oui, ""bien"".\nSûr"\t0.5\t1\n2 + 2?\t4\t-1.25\t1200',
        json.dumps(OBJECTS),
        lines(*({key.title(): str(value) for key, value in row.items()} for row in OBJECTS)),
        json.dumps({"model": "m", "mean_reward": 9, "results": OBJECTS}, indent=1),
        json.dumps({"data": ROWS, "columns": HEADER}),
        json.dumps({key: [row[key] for row in OBJECTS] for key in HEADER}),
        json.dumps({key: {str(n): row[key] for n, row in enumerate(OBJECTS)} for key in HEADER}),
        json.dumps({"a": OBJECTS[0], "b": OBJECTS[1]}),
        lines(*({"step": row["step"], "samples": [{key: row[key] for key in HEADER[:3]}]} for row in OBJECTS)),
    ],
    ids=lambda content: "",
)
def test_every_way_of_saving_a_table_gives_the_clean_result(tmp_path, content):
    records, report = read(write(tmp_path / "table", content))
    assert (summary(records), report.problems) == (CLEAN, [])


@pytest.mark.parametrize("document", [{"data": ROWS, "columns": HEADER}, {"logs": [1], "results": OBJECTS, "n": 2}])
def test_a_large_object_is_streamed(tmp_path, monkeypatch, document):
    monkeypatch.setattr(documents, "HELD_WHOLE", 10)
    monkeypatch.setattr(documents, "GLANCE", 1)
    assert summary(read(write(tmp_path / "a.json", json.dumps(document)))[0]) == CLEAN


def test_parquet_with_types_that_json_lacks(tmp_path):
    extra = {"score": decimal.Decimal("0.5"), "day": datetime.date(2026, 1, 2), "step": 1}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([OBJECTS[0] | extra]), tmp_path / "a.parquet")
    records, report = read(tmp_path / "a.parquet")
    assert (report.format, summary(records)) == ("parquet", CLEAN[:1])
    assert records[0].transcript.metadata == {"day": "2026-01-02"}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook_gives_the_sheet_of_rollouts_and_names_the_others(tmp_path):
    path = tmp_path / "a.xlsx"
    workbook(path, Notes=[["Made by", "Ann"]], Run=[["Run 7"], [], HEADER, ROWS[0], [], ROWS[1]], Old=[HEADER, ROWS[1]])
    records, report = read(path)
    assert (summary(records), [record.line for record in records]) == (CLEAN, [4, 6])
    assert "Only “Run” was read, not “Notes”, “Old”. Choose with --table." in report.warnings
    assert summary(read(path, Mapping(table="Old"))[0]) == CLEAN[1:]
    assert "The sheets are: Notes, Run, Old" in read(path, Mapping(table="New"))[1].problems[0].message


def test_a_cell_merged_down_belongs_to_each_row(tmp_path):
    book = workbook(tmp_path / "a.xlsx", Run=[HEADER, ["Q", "a", 1, 7], [None, "b", 0, 7], [None, "c", 0, 7]])
    book["Run"].merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert summary(read(tmp_path / "a.xlsx")[0]) == [("Q", "a", 1, 7), ("Q", "b", 0, 7), ("c", 0, 7)]


def test_what_excel_loses_is_warned_of(tmp_path):
    workbook(tmp_path / "a.xlsx", Run=[HEADER, ["Q", "a" * 32_767, "=1/2", 1]])
    warnings = " ".join(read(tmp_path / "a.xlsx")[1].warnings)
    assert "where Excel cuts text off" in warnings
    assert "If it holds formulas" in warnings


def test_workbooks_that_cannot_be_read_name_the_cause(tmp_path):
    broken = write_zip(tmp_path / "a.xlsx", {"[Content_Types].xml": "<", "xl/workbook.xml": "<"})
    assert "workbook is damaged" in read(broken)[1].problems[0].message
    old = write(tmp_path / "a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(100))
    assert "Save it as xlsx" in read(old)[1].problems[0].message


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Q,A,0,5,3\n", "5 cells, but the header has 4"),
        ('Q,"He said "no" twice",1,3\n', "A quote in this row"),
        ('Q,"never closed,1,3\n', "never closed"),
        ("Q,A", "ends in the middle of this row"),
        ("Q,A,#DIV/0!,3\n", "“score” must be a number such as 0.5, not “#DIV/0!”"),
        ('Q,A,"1,234",3\n', "could mean 1.234 or 1234"),
        ("Total,,-0.75,\n", "If it is a total"),
        ("Exported on Monday,,,\n", "If it is a total, a note"),
    ],
)
def test_a_bad_row_is_named_by_its_line_and_the_rest_are_kept(tmp_path, row, cause):
    records, report = read(write(tmp_path / "a.csv", CSV + row))
    [problem] = report.problems
    assert (summary(records), problem.line) == (CLEAN, 5)
    assert cause in problem.message


@pytest.mark.parametrize(
    ("scores", "decimal", "rewards"),
    [
        (["1,234"], "", []),
        (["1.234"], "", []),
        (["1,234"], "comma", [1.234]),
        (["1,234"], "point", [1234]),
        (["1.234"], "comma", [1234]),
        (["0,5"], "point", []),
        (["1,234", "0,5"], "", [1.234, 0.5]),
        (["1.234", "0.5"], "", [1.234, 0.5]),
        (["1.234", "0,5"], "", [0.5]),
        (["1.234,5", "1 234,5", "0,125", "1,5E-3"], "", [1234.5, 1234.5, 0.125, 0.0015]),
        (["TRUE", "fail", "", "#N/A", "NaN"], "", [1, 0, None, None, None]),
    ],
)
def test_a_number_with_two_meanings_is_never_guessed(tmp_path, scores, decimal, rewards):
    path = write(tmp_path / "a.csv", "prompt;response;score\n" + "".join(f"Q;A;{score}\n" for score in scores))
    records, report = read(path, Mapping(decimal=decimal))
    assert ([record.reward for record in records], report.problem_count) == (rewards, len(scores) - len(rewards))


def test_tsv_without_quoting_keeps_its_quotes(tmp_path):
    records, _ = read(write(tmp_path / "a.tsv", 'prompt\tresponse\tscore\nQ\t"No," I said\t1\nQ\t"Yes\t0\n'))
    assert summary(records) == [("Q", '"No," I said', 1, None), ("Q", '"Yes', 0, None)]
