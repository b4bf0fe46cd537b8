"""How other systems know a patient, a study and a result."""

from uuid import UUID, uuid5

from apps.reports.current import CurrentReport
from apps.studies import identity
from apps.studies.filing import known_patient
from apps.studies.models import Patient, Study
from apps.studies.readers import Identity


def is_same_person(first: Patient | None, second: Patient | None) -> bool:
    """A merged record is still its patient's."""
    if not (first and second):
        return False
    return (first.merged_into_id or first.pk) == (second.merged_into_id or second.pk)


def arrived_for(patient: Patient, arrived: Identity) -> bool:
    """Whether details that came with a film are this patient's, or at least no one else's."""
    key = identity.number_key(arrived.number)
    if not key:
        return not identity.contradict(patient.identity, arrived)
    return key == patient.number_key or is_same_person(known_patient(key), patient)


def accession_number(study: Study, patient: Patient | None) -> str:
    """Empty once the study has moved, since the number names the former patient's order."""
    theirs = study.accession_number and patient and arrived_for(patient, study.sent_identity)
    return study.accession_number if theirs else ""


def name_parts(name: str) -> list[str]:
    """Family and given names, if a comma tells them apart. Otherwise the whole name."""
    return [part.strip() for part in name.split(",", 1)]


def report_version(current: CurrentReport) -> UUID:
    """Of a signed report. It changes with each addendum, and each correction that marks it."""
    assert current.report
    return uuid5(current.report.pk, f"{len(current.addenda)}/{len(current.marks)}")


def dicom_uid(of: UUID, *parts: object) -> str:
    """PS3.5 B.2. The same parts give the same UID, so that a second try makes no second object."""
    return f"2.25.{uuid5(of, '/'.join(map(str, parts))).int}"
