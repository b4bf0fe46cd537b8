import unicodedata
from datetime import date
from io import BytesIO

import openpyxl
import pytest
from django.core.management import CommandError

from apps.inference.patients import import_patients
from apps.studies.models import Patient
from apps.studies.patient_lists import plan_import
from apps.studies.readers import Identity
from apps.studies.readers.dates import Order, OrderUnknown
from apps.studies.readers.tables import TableError
from tests.conftest import command, work
from tests.films import another

pytestmark = pytest.mark.usefixtures("in_clinic")
TODAY = date(2027, 1, 1)
PATIENTS = [
    Identity("0017", "López, José", date(1980, 3, 25), "M"),
    Identity("A-2", "Müller, Zoë", date(2001, 2, 1), "F"),
]
CLEAN = (
    'number,name,birth_date,sex\n0017,"López, José",1980-03-25,M\nA-2,"Müller, Zoë",2001-02-01,F\n'
)


def workbook(rows, **formats):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    for cell, number_format in formats.items():
        sheet[cell].number_format = number_format
    book.save(file := BytesIO())
    return file.getvalue()


def plan(data, order=None):
    return plan_import(data.encode() if isinstance(data, str) else data, order, TODAY)


def with_dates(first, second):
    return CLEAN.replace("1980-03-25", first).replace("2001-02-01", second)


SAVED = {
    "clean": CLEAN,
    "Excel's UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows": CLEAN.encode("cp1252"),
    "Unicode text": CLEAN.encode("utf-16"),
    "macOS accents and padding": unicodedata.normalize("NFD", CLEAN).replace(",M", ",M\0"),
    "guarded zeros": CLEAN.replace("0017", '="0017"').replace("birth_date", "DOB (yyyy-mm-dd)"),
    "day first": with_dates("25/03/1980", "01/02/2001"),
    "month first": with_dates("3/25/80", "2/1/01 0:00"),
    "months in words": with_dates("25-Mar-80", '"February 1, 2001"'),
    "typed": "Our patients\n\nMRN;Surname;First Name;D.O.B.;Gender;Village\n"
    " 0017 ;López;José;25.03.1980;male;Hill\n;;;;;\nA-2;Müller;Zoë;1.2.2001;f;\n",
    "XLSX": workbook(
        [
            ["Our patients"],
            ["Record number", "Name", "Date of birth", "Sex"],
            [17, "López, José", date(1980, 3, 25), "M"],
            [],
            ["A-2", "Müller, Zoë", date(2001, 2, 1), "F"],
        ],
        A3="0000",
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_list_as_people_save_it(form):
    assert [(line.details, line.effect) for line in plan(SAVED[form]).lines] == [
        (patient, "new") for patient in PATIENTS
    ]


@pytest.mark.parametrize("dates", [("03/04/1980", "01/02/2001"), ("25/03/1980", "02/25/2001")])
def test_dates_that_could_go_either_way_are_asked_about(dates):
    with pytest.raises(OrderUnknown):
        plan(with_dates(*dates))


def test_the_answer_decides_and_a_date_that_doesnt_fit_it_is_left_out():
    first, second = plan(with_dates("25/03/1980", "01/02/2001"), Order.MONTH_FIRST).lines
    assert "not a month-first date" in first.problem
    assert second.details.birth_date == date(2001, 1, 2)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("1.23457E+11,A,,", "format it as text"),
        ("0000,A,,", "placeholder"),
        ("5,A,29342,", "count of days"),
        ("5,A,1980,", "not a whole date"),
        ("5,A,March 1980,", "not a whole date"),
        ("5,A,1980-02-30,", "not a whole date"),
        ("5,A,25/03/25,", "2025 or 1925"),
        ("5,A,2999-01-01,", "can't be a birth date"),
        ("5,A,,1", "use M, F or O"),
        ("0017,Ben Okafor,,", "belongs to José López"),
        ("17,José López,,", "leading zeros lost"),
        ("5,A,,\n5,B,,", "another row"),
    ],
)
def test_a_doubtful_row_is_left_out_with_its_cause(send, row, problem):
    send(number="0017", name="José López")
    found = plan(f"number,name,born,sex\n9,Good,,\n{row}")
    assert [line.details.number for line in found.changes] == ["9"]
    assert (found.lines[1].line, problem in found.lines[1].problem) == (3, True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("name\nAna", "names the columns number"),
        ("ID,Folder no\n1,A7\n2,B9", "only count the rows"),
        ('id,notes\n7,"see file\n8,\n9,', "line 2: a quotation mark"),
        (workbook([["id", "dob"], [7, date(1980, 3, 4)], [8, "25/03/1980"]]), "swapped"),
        ("id,mrn\n1,2", "more than one"),
        (b"\xd0\xcf\x11\xe0", "old"),
    ],
)
def test_a_file_that_is_no_list_is_refused(data, message):
    with pytest.raises(TableError, match=message):
        plan(data)


@pytest.mark.parametrize(
    ("pattern", "shown"),
    [("General", "451"), ("00000;@", "00451"), ("000\\-000", "000-451"), ('"A-"00', "A-451")],
)
def test_a_number_is_read_as_the_spreadsheet_shows_it(pattern, shown):
    assert plan(workbook([["id"], [451]], A2=pattern)).lines[0].details.number == shown


@pytest.mark.parametrize(
    ("columns", "cells", "name"),
    [
        ("name,surname", "Ann Lee,Lee", "Ann Lee"),
        ("name,surname", "Ann,Lee", "Lee, Ann"),
        ("name,first name", "Lee,Ann", "Lee, Ann"),
        ("first name,middle name,last name", "Ann,May,Lee", "Lee, Ann May"),
    ],
)
def test_a_name_in_parts(columns, cells, name):
    assert plan(f"id,{columns}\n7,{cells}").lines[0].details.name == name


def test_an_import_adds_and_fills_but_never_overwrites(clinic, send):
    work(study := send(number="a-2", name="Zoe Muller", taken_on=date(2004, 1, 1)))
    planned = plan(CLEAN + '0017,"López, José",1980-03-25,M\n8,Late,,\n')
    send(another(1), number="8", name="Someone Else")
    assert import_patients(clinic=clinic, plan=planned, by=None) == 2
    assert {patient.identity for patient in Patient.objects.all()} == {
        PATIENTS[0],
        Identity("a-2", "Zoe Muller", date(2001, 2, 1), "F"),
        Identity("8", "Someone Else"),
    }
    work()
    assert study.films.get().analyses.first().head == "child"
    assert plan(CLEAN).changes == []


def test_the_command_previews_until_told_to_save(tmp_path):
    (file := tmp_path / "list.csv").write_text(with_dates("03/04/1980", ""), encoding="utf-8")
    with pytest.raises(CommandError, match="03/04/1980 day-first or month-first"):
        command("importpatients", file, "--clinic=hill")
    arguments = ["importpatients", file, "--clinic=hill", "--dates=day-first"]
    assert "0017 | López, José | 1980-04-03 | M | New" in command(*arguments)
    assert not Patient.objects.exists()
    command(*arguments, "--save")
    assert Patient.objects.count() == 2
