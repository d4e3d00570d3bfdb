import csv
import io
import zipfile

import pytest
from django.core.management import CommandError
from django.utils.text import normalize_newlines
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from tablib import Dataset

from aitools.admin.import_export.cells import Text
from aitools.admin.import_export.formats import CSV, FORMATS, XLSX, FileError
from aitools.models import Agent, ToolRecord

FORMULAS = ["=1+1", "==1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " =1", "'=1", "''-x", "(none)"]
FORMULAS += ["#N/A", "'#NAME?"]


def workbook(*rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def state(record):
    return ToolRecord.objects.values_list("enabled", "prompt", "config").get(pk=record.pk)


@pytest.mark.parametrize(
    "content",
    [
        "name,enabled\nshout,true\n",
        "\ufeffname,enabled\r\nshout,TRUE\r\n",
        "name;enabled\nshout;yes",
        '"name";"enabled"\n"shout";"Y"',
        "name;enabled\nshout;WAHR",
        "sep=;\nname;enabled\nshout;1",
        "name\tenabled\nshout\t1.0\n",
        "Name,ENABLED,Is Default,Configuration\nshout,Yes,no,\n",
        " name , enabled \n shout\u00a0, true \n",
        "\nname,enabled,,\n,,,\n\nshout,1,,\n , ,\n",
        "Our tools, as of May\n\nenabled;name\nyes;shout\n",
        "name,enabled,prompt\rshout,yes\r",
    ],
)
def test_csv_as_people_save_it(shout, load, content):
    assert "0 new, 1 changed, 0 unchanged" in load("tools", content)
    assert state(shout) == (True, "Shout.", {"suffix": "!"})


def test_xlsx_as_people_save_it(shout, load):
    rows = [["Our tools"], [], [None, "Name ", "Enabled", "Prompt"], [], [None, " shout", True, 42]]
    load("tools", workbook(*rows), suffix="XLSX")
    assert state(shout) == (True, "42", {"suffix": "!"})


def test_excels_plain_csv_is_read_when_it_is_named(shout, load):
    load("tools", "name;prompt\r\nshout;Größer – 5 €".encode("cp1252"), "--format", "csv-windows")
    assert state(shout) == (False, "Größer – 5 €", {"suffix": "!"})


def test_a_zero_or_a_false_does_not_make_a_row_empty():
    assert len(XLSX().create_dataset(workbook(["name", "enabled"], [None, False], [0], [""]))) == 2


@pytest.mark.parametrize("name", ["übersetzer DE", "U\u0308bersetzer DE", "Übersetzer\u00a0 DE"])
def test_a_name_that_only_looks_new_makes_no_twin(load, name):
    Agent.objects.create(name="Übersetzer DE")
    with pytest.raises(CommandError, match="Row 2, column name: There is “Übersetzer DE” already"):
        load("agents", f"name,prompt\n{name},Translate.")
    assert "1 new, 1 changed" in load("agents", f"name,prompt\n{name},A\nÜbersetzer DE,B")


def test_json_holds_objects_as_they_are_or_as_text(shout, load):
    load("tools", [{"Name": "shout", "enabled": 1, "config": {"suffix": "?"}}])
    assert state(shout) == (True, "Shout.", {"suffix": "?"})
    load("tools", [{"name": "shout", "config": '{"suffix": "."}'}])
    assert state(shout) == (True, "Shout.", {"suffix": "."})


@pytest.mark.parametrize(
    "content",
    [
        "name\nshout",
        "name,enabled,config,prompt\nshout,, ,",
        [{"name": "shout", "enabled": None, "config": None}],
        [{"name": "shout", "enabled": "", "config": ""}],
    ],
)
def test_blank_cells_and_missing_columns_change_nothing(shout, load, content):
    assert "1 unchanged" in load("tools", content)
    assert state(shout) == (False, "Shout.", {"suffix": "!"})


def test_a_value_is_emptied_by_saying_so(shout, load):
    load("tools", "name,prompt,config\nshout,(none),{}")
    assert state(shout) == (False, "", {})


def test_a_new_tool_starts_disabled(shout, load):
    load("tools", "name,class,enabled\nyell,shout,")
    assert not ToolRecord.objects.get(name="yell").enabled


def test_a_footnote_does_not_become_an_agent(load):
    with pytest.raises(CommandError, match="Row 4, column name: There is no agent “As of May”"):
        load("agents", "name,prompt\nEditor,Edit.\n\nAs of May")


def test_texts_are_stored_as_the_form_would_store_them(load):
    load("agents", 'name,prompt\r\nEditor,"Edit.\r\nBe brief."\r\n')
    assert Agent.objects.get().prompt == "Edit.\nBe brief."
    with pytest.raises(CommandError, match="Row 2, column name: This must be one line"):
        load("agents", 'name,prompt\n"Night\neditor",Edit.')


def test_numbers_with_a_decimal_comma(load):
    load("agents", "name;temperature;max_tokens\nEditor;0,7;2000,00")
    assert Agent.objects.values_list("temperature", "max_tokens").get() == (0.7, 2000)
    for ambiguous in ("1.000", "1,000"):
        with pytest.raises(CommandError, match="Row 2, column max_tokens"):
            load("agents", f"name;max_tokens\nEditor;{ambiguous}")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Title\n\nname,enabled\n\nshout,maybe", "Row 5, column enabled: “maybe” is neither"),
        ("name,enabled\nshout,(none)", "Row 2, column enabled"),
        ("name,enabled\nshout,yes\nshuot,yes", "Row 3, column name: There is no tool “shuot”"),
        ("name,enabled\nshout,yes\n,yes", "Row 3, column name: This is required"),
        ("name,enabled\nshout,yes\nshout,no", "Row 3, column name: Row 2 has this name"),
        ("name,tool_class\nyell,gone", "Row 2, column tool_class: There is no tool class"),
        ("name,tool_class\nshout,admin_model", "Row 2, column tool_class: .* cannot change"),
        ("name,tool_class\nYell Now,shout", "Row 2, column name: Use lower-case"),
        ("name,config\nshout,{suffix}", "Row 2, column config: This is not valid JSON"),
        ('name;config\nshout;{"suffix": 1}', "Row 2, column config: suffix: .*string"),
        ('name;config\nshout;{"sufix": "?"}', "Row 2, column config: .* no option “sufix”"),
        ('name;config\nshout;{"suffix": NaN}', "Row 2, column config: .* cannot be stored"),
        pytest.param("name,config\nshout," + "[" * 200_000, "nested too deeply", id="deep"),
        ("name,prompt\nshout,a\0b", "Row 2, column prompt: .* cannot be stored"),
        ("name,sites\nshout,elsewhere.test", "Row 2, column sites: There is no site"),
        ("name,enabeld\nshout,yes", "no column “enabeld”. The columns are: name, "),
        ("name,default,is_default\nshout,yes,no", "“is_default” is there twice"),
        ("name,prompt\nshout,Loud, very", "Row 2, column 3: “very” has no header"),
        ('name,prompt\nshout,"Loud\nyell,Louder', "Row 2 has a quotation mark"),
        ("name,prompt\nshout,Größer".encode("cp1252"), "Line 2 is not UTF-8.*csv-windows"),
        ("name,prompt\nshout,#NAME?", "Row 2, column 2: “#NAME.” is a formula that failed"),
        ("tool,enabled\nshout,yes", "no header row"),
        ("", "no header row"),
        (["shout"], "list of objects"),
        ([{"name": "shout", "prompt": "\ud800"}], "Row 1, column prompt"),
        ([{"name": ["shout"]}], "Row 1, column name: This must be text"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_imported(shout, load, dump, content, said):
    before = dump("tools")
    with pytest.raises(CommandError, match=said):
        load("tools", content)
    assert dump("tools") == before


def test_limits():
    assert len(CSV().create_dataset(b"name\n" + b"a\n\n" * 10_000)) == 10_000
    with pytest.raises(FileError, match="10,000 rows"):
        CSV().create_dataset(b"name\n" + b"a\n" * 10_001)
    for file_format in FORMATS.values():
        with pytest.raises(FileError, match="10 MB"):
            file_format().create_dataset(b" " * (10 * 2**20 + 1))


def test_an_xlsx_file_that_is_damaged_or_unpacks_to_too_much(monkeypatch):
    with pytest.raises(FileError, match="not an XLSX file"):
        XLSX().create_dataset(b"name\nshout")
    monkeypatch.setattr("aitools.admin.import_export.formats.MAX_UNPACKED_BYTES", 100_000)
    file = io.BytesIO(workbook(["name"]))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("filler", " " * 100_000)
    with pytest.raises(FileError, match="unpacks to more"):
        XLSX().create_dataset(file.getvalue())


@pytest.mark.parametrize("text", ["x" * 32_768, "bell\a"], ids=["long", "control"])
def test_what_xlsx_cannot_hold_is_refused_and_not_cut(text):
    with pytest.raises(FileError, match="Row 2, column prompt"):
        XLSX().export_data(Dataset(["a", text], headers=["name", "prompt"]))


def round_trip(name, texts):
    file_format = FORMATS[name]()
    data = file_format.export_data(Dataset(*(["a", t] for t in texts), headers=["name", "prompt"]))
    return data, [Text().clean(cell) for cell in file_format.create_dataset(data)["prompt"]]


@pytest.mark.parametrize("name", FORMATS)
def test_formulas_survive_the_round_trip(name):
    assert round_trip(name, FORMULAS)[1] == FORMULAS


def test_formulas_are_text_in_a_spreadsheet():
    rows = list(csv.reader(io.StringIO(round_trip("csv", FORMULAS)[0].decode())))
    assert {prompt[0] for _name, prompt in rows[1:]} == {"'"}
    sheet = load_workbook(io.BytesIO(round_trip("xlsx", FORMULAS)[0])).active
    assert {cell.data_type for cell in sheet["B"]} == {"s"}


@given(st.lists(st.sampled_from([*"'\"=-,; \t\r\nä\\", "(none)"]), max_size=8).map("".join))
def test_any_text_survives_csv_but_for_line_ends_and_spaces_at_its_end(text):
    assert round_trip("csv", [text])[1][0].rstrip() == normalize_newlines(text).rstrip()
