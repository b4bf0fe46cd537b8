from datetime import date

import pytest

from apps.studies import search
from apps.studies.identity import clash, names_agree, number_key
from apps.studies.models import Patient, Study
from apps.studies.readers import Identity
from apps.studies.readers.header import years_between


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("José García", "GARCIA, JOSE"),
        ("Ana María López", "Lopez, Ana"),
        ("J. Smith", "Smith, John"),
        ("Sean O'Brien", "OBRIEN, SEAN"),
        ("王小東", "王, 小東"),
        ("Ana López", ""),
        ("Ana López", "Anonymized"),
    ],
)
def test_one_person_written_two_ways(first, second):
    assert names_agree(first, second)
    assert names_agree(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("John Smith", "Mary Smith"),
        ("Mario García", "María García"),
        ("Daniel Ruiz", "Daniela Ruiz"),
        ("K. Smith", "John Smith"),
        ("Ali Ali", "Ali Hassan"),
        ("王 小東", "王 小明"),
        ("王 明", "王 明华"),
    ],
)
def test_two_people(first, second):
    assert not names_agree(first, second, slips=True)
    assert not names_agree(second, first, slips=True)


def test_a_slip_of_spelling_passes_only_with_the_same_birth_date():
    born = date(1980, 5, 1)
    assert clash(Identity("", "Jon Smith", born), Identity("", "John Smyth", born)) is None
    assert clash(Identity("", "Jason Lee", born), Identity("", "Mason Lee")) == "other_name"


def test_a_number_keeps_its_zeros_and_ignores_case_and_surrounding_spaces():
    assert number_key(" 007a ") == number_key("007A") != number_key("7A")


@pytest.mark.parametrize(
    "number",
    [
        "",
        " ",
        "0",
        "0000",
        "UNKNOWN",
        "n/a",
        "-",
        "???",
        "000-000",
        "NO MRN",
        "Anonymous001",
        "TBD",
    ],
)
def test_placeholders_are_no_number(number):
    assert number_key(number) == ""


def test_an_age_changes_on_the_birthday():
    born = date(2021, 3, 5)
    assert years_between(born, date(2022, 3, 4)) < 1
    assert years_between(born, date(2022, 3, 5)) == 1
    assert years_between(born, date(2027, 3, 4)) == 5


@pytest.mark.parametrize(
    ("text", "found"),
    [
        *(
            (text, 1)
            for text in [
                "garcia jos",
                "GARCÍA",
                "soren",
                "a-00",
                "0012",
                "12",
                "小明",
                "1980-05-01",
            ]
        ),
        *((text, 1) for text in ["1/5/1980", "05/01/1980", "1 May 1980"]),
        *((text, 0) for text in ["maria", "%", f"1:{'9' * 40} jan", "1980-01-05"]),
    ],
)
def test_search_ignores_case_accents_and_order(in_clinic, send, text, found):
    send(number="A-0012", name="José Søren García 王小明", birth_date=date(1980, 5, 1))
    asked = text, date(2024, 1, 1)
    assert search.search_patients(*asked).count() == found
    assert search.nearest_patients(*asked).count() == found
    assert Study.objects.filter(search.patient_matches(*asked)).count() == found


def test_among_many_matches_the_exact_number_is_found_whatever_other_clinics_hold(
    in_clinic, clinic, other_clinic, monkeypatch
):
    monkeypatch.setattr(search, "NEAREST", 2)
    for number in ("a-p1", "b-p1", "c-p1"):
        Patient.objects.create(clinic=other_clinic, number=number)
    for number in ("p12", "p1", "p11", "p13"):
        Patient.objects.create(clinic=clinic, number=number)
    assert {each.number for each in search.nearest_patients("P1", date.min)} == {"p1", "p11"}
