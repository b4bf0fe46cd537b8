"""Compares what two sources say about whose film it is."""

import re
import unicodedata
from difflib import SequenceMatcher

from django.db import models
from django.utils.translation import gettext_lazy as _

from .readers import Identity

# What people and consoles type when they don't know. Compared without spaces or punctuation.
PLACEHOLDER = re.compile(
    r"0*|9{4,}|x+|na|nil|none|null|new|tb[acd]|pending|default|total|patient|emergency|"
    r"no(id|mrn|number|name)|not(known|given|available)|"
    r"(unk|(unknown)+|anon|(anonym(ous|i[sz]ed))+|te?mp|test)(patient)?\d*"
)
# Letters with a stroke and the like, which Unicode doesn't take apart
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})


class Doubt(models.TextChoices):
    NO_NUMBER = "no_number", _("It came with no record number, or only a placeholder.")
    CONTRADICTS_FILE = "contradicts_file", _("The details typed contradict those in the file.")
    OTHER_BIRTH_DATE = "other_birth_date", _("Its number is a patient's with another birth date.")
    OTHER_NAME = "other_name", _("Its number is a patient's with another name.")
    OTHER_AGE_OR_SEX = "other_age_or_sex", _("Its number is a patient's of another age or sex.")
    KNOWN_FILM = "known_film", _("The same file has arrived before under another number.")
    KNOWN_STUDY = "known_study", _("The same DICOM study has arrived under another number.")
    TAKEN_OUT = "taken_out", _("A clinician took it out of someone else's study.")


def number_key(number: str) -> str:
    """Ignores case and surrounding spaces, and keeps leading zeros. Empty for a placeholder."""
    key = unicodedata.normalize("NFKC", number).strip().casefold()
    return "" if _is_placeholder(key) else key


def folded(name: str) -> str:
    """Without case, Latin accents or punctuation. Other scripts' marks are part of the letter."""
    letters = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", name.casefold()))
    spaced = "".join(" " if unicodedata.category(c)[0] in "PSZC" else c for c in letters)
    return " ".join(spaced.translate(PLAIN_LETTERS).split())


def search_terms(number: str, name: str) -> set[str]:
    """From a number's key and a folded name."""
    runs = [number[run.start() :] for run in re.finditer(r"\d+|[^\W\d]+", number)]
    terms = {number, number[-4:], *runs, *(run.lstrip("0") for run in runs)}
    for word in name.split():
        # Chinese and the like have no spaces, so a given name can start anywhere.
        starts = range(len(word)) if word.upper() == word.lower() else [0]
        terms |= {word[start:] for start in starts}
    return terms - {""}


def combined(first: Identity, second: Identity) -> Identity:
    """The first, with its gaps and placeholders filled from the second."""
    numbers = [number.strip() for number in (first.number, second.number)]
    names = [name.strip() for name in (first.name, second.name) if not _is_placeholder(name)]
    return Identity(
        number=next(filter(number_key, numbers), numbers[0] or numbers[1]),
        name=next(iter(names), ""),
        birth_date=first.birth_date or second.birth_date,
        sex=first.sex or second.sex,
    )


def contradict(typed: Identity, in_file: Identity) -> bool:
    numbers = {number_key(typed.number), number_key(in_file.number)} - {""}
    return len(numbers) > 1 or sexes_differ(typed, in_file) or bool(clash(typed, in_file))


def clash(first: Identity, second: Identity) -> Doubt | None:
    """Why two identities with one number may be two people."""
    both_born = bool(first.birth_date and second.birth_date)
    if both_born and first.birth_date != second.birth_date:
        return Doubt.OTHER_BIRTH_DATE
    return None if names_agree(first.name, second.name, slips=both_born) else Doubt.OTHER_NAME


def confirms(first: Identity, second: Identity) -> bool:
    """Whether they share something besides a number: a birth date, or a whole word of a name."""
    if first.birth_date and first.birth_date == second.birth_date:
        return True
    shared = set(folded(first.name).split()) & set(folded(second.name).split())
    return any(not _is_initial(word) and not _is_placeholder(word) for word in shared)


def sexes_differ(first: Identity, second: Identity) -> bool:
    return {first.sex, second.sex} == {"M", "F"}


def ages_differ(first: float | None, second: float | None) -> bool:
    """By more than an estimate is ever out: two years, or a third of the older age."""
    if first is None or second is None:
        return False
    return abs(first - second) > max(2, first / 3, second / 3)


def names_agree(first: str, second: str, *, slips: bool = False) -> bool:
    """Allows another order, a name left out, and an initial.

    Jason is one slip of spelling from Mason, so allow `slips` only when the birth dates agree.
    """
    if _is_placeholder(first) or _is_placeholder(second):
        return True
    shorter, longer = sorted((folded(first).split(), folded(second).split()), key=len)
    if "".join(shorter) == "".join(longer):
        return True
    for word in sorted(shorter, key=len, reverse=True):
        alike = [other for other in longer if _words_agree(word, other, slips)]
        if not alike:
            return False
        longer.remove(word if word in alike else alike[0])
    return True


def _words_agree(first: str, second: str, slips: bool) -> bool:
    if _is_initial(first) or _is_initial(second):
        return first[0] == second[0]
    # The last letter tells the twins Mario and Maria apart.
    near = first[-1] == second[-1] and SequenceMatcher(None, first, second).ratio() >= 0.8
    return first == second or (slips and near)


def _is_initial(word: str) -> bool:
    return len(word) == 1 and word.islower()  # Scripts without case have no initials.


def _is_placeholder(text: str) -> bool:
    return bool(PLACEHOLDER.fullmatch(folded(text).replace(" ", "")))
