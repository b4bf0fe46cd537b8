"""Says whose a DICOM object is, and which study it joins: those that its film arrived with."""

from pydicom import DataElement, Dataset, config, dcmread
from pydicom.datadict import dictionary_VR

from apps.studies.models import Film, Patient, Study
from apps.studies.readers.dicom.attributes import identity_of, text

from ..identifiers import arrived_for, dicom_uid, name_parts
from ..peers import Fault, Undelivered

# PS3.3 C.7.1.1 and C.7.2.1. These must be there, if only empty.
REQUIRED = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyInstanceUID"),
    *("StudyDate", "StudyTime", "ReferringPhysicianName", "StudyID", "AccessionNumber"),
)
# A PACS may match on these, or overwrite its own with those of the last object that it got.
OPTIONAL = ("IssuerOfPatientID", "StudyDescription")
COPIED = ["SpecificCharacterSet", *REQUIRED, *OPTIONAL]


def place(study: Study, patient: Patient | None, film: Film | None) -> Dataset:
    """The Patient and General Study modules. Raises Undelivered if they could be another's.

    They are the film's own if it came in a DICOM study, or else another's of the same study.
    """
    if patient is None:
        raise Undelivered(Fault.IN_DOUBT)
    sources = [film] if film and film.study_uid else [f for f in study.films.all() if f.study_uid]
    if not sources:
        return _new_study(study, patient)
    for source in sources:
        with source.original.open("rb") as file:
            original = dcmread(file, force=True, stop_before_pixels=True, specific_tags=COPIED)
        if arrived_for(patient, identity_of(original)):
            return _with({word: value for word in COPIED if (value := text(original, word))})
    raise Undelivered(Fault.OTHER_PATIENT)


def _new_study(study: Study, patient: Patient) -> Dataset:
    """For a picture, which has no header and so is in no PACS."""
    parts = (part.translate(dict.fromkeys(b"\\^=", " ")) for part in name_parts(patient.name))
    if "\\" in patient.number:  # PS3.5 6.4. A PACS would read only what stands before it.
        raise Undelivered(Fault.OTHER_PATIENT)
    return _with(
        {
            "SpecificCharacterSet": "ISO_IR 192",
            "PatientName": "^".join([*parts, ""][:2])[:64],
            "PatientID": patient.number,
            "PatientBirthDate": f"{patient.birth_date:%Y%m%d}" if patient.birth_date else "",
            "PatientSex": patient.sex,
            "StudyInstanceUID": dicom_uid(study.pk, patient.pk),
            "StudyDate": f"{study.taken_on:%Y%m%d}",
        }
    )


def _with(values: dict[str, str]) -> Dataset:
    """Unchecked, since a value that breaks the standard must still match the PACS's copy."""
    dataset = Dataset()
    for keyword, value in (dict.fromkeys(REQUIRED, "") | values).items():
        kind = dictionary_VR(keyword)
        dataset.add(DataElement(keyword, kind, value, validation_mode=config.IGNORE))
    return dataset
