"""Makes resources. A study's ImagingStudy, Observation and DiagnosticReport all have its id."""

import re
from typing import Any

from django.utils.translation import gettext as _

from apps.inference.results import results
from apps.reports.current import CurrentReport, Standing
from apps.studies.models import Film, Patient, Study
from apps.studies.templatetags.clinical import score

from .. import narrative
from ..identifiers import accession_number, dicom_uid, name_parts
from . import codes
from .codes import Json, concept

MEDIA_TYPE = "application/fhir+json"
ISSUE_TYPES = {401: "login", 403: "forbidden", 404: "not-found", 429: "throttled"}
ISSUE_TYPES |= {500: "exception", 503: "transient"}
ISSUE_TYPES |= dict.fromkeys([405, 406, 415], "not-supported")
FHIR_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
CONTROLS = dict.fromkeys(set(range(32)) - set(b"\t\r\n"), " ")  # No FHIR string may hold one.


def patient(row: Patient, base: str) -> Json:
    parts = name_parts(row.name)
    name = {"family": parts[0], "given": parts[1].split()} if len(parts) > 1 else {}
    number = {"system": row.clinic_id.urn, "value": row.number}
    kept = row.merged_into_id and {"reference": f"Patient/{row.merged_into_id}"}
    return _resource(
        "Patient",
        row,
        identifier=[{"type": concept(codes.RECORD_NUMBER), **number}],
        active=not kept,
        name=[{"text": row.name, **name}],
        gender=codes.GENDERS[row.sex],
        birthDate=row.birth_date and row.birth_date.isoformat(),
        managingOrganization={"display": row.clinic.name},
        link=kept and [{"other": kept, "type": "replaced-by"}],
    )


def imaging_study(study: Study, base: str) -> Json:
    series: dict[str, list[Film]] = {}
    for film in study.films.all():
        series.setdefault(_uid(film.series_uid) or dicom_uid(film.pk, "series"), []).append(film)
    uid = _uid(study.study_uid)
    return _resource(
        "ImagingStudy",
        study,
        identifier=[uid and {"system": codes.DICOM_UID, "value": f"urn:oid:{uid}"}, _order(study)],
        status="entered-in-error" if study.withdrawn_because else "available",
        subject=_subject(study),
        started=study.taken_on.isoformat(),
        numberOfSeries=len(series),
        numberOfInstances=len(study.films.all()),
        reasonCode=[{"text": study.indication}],
        series=[_series(series_uid, films) for series_uid, films in series.items()],
    )


def observation(study: Study, base: str) -> Json:
    """The model's estimate for the study. With no tier it has no value, and says why."""
    lead = results(study)[0]
    film, analysis = lead.film, lead.analysis
    if film.tier:
        said = " ".join([film.get_tier_display(), *(f"({caution})" for caution in lead.cautions)])
        parts: dict[tuple[str, str], Json] = {
            ("score", "Calibrated score"): {"valueQuantity": {"value": float(score(film.score))}},
            ("side", "Side"): {"valueCodeableConcept": _local(film.side, film.get_side_display())},
            ("overridden", "Scored despite a refusal"): {"valueBoolean": film.is_overridden},
        }
        value: Json = {
            "valueCodeableConcept": _local(film.tier, film.get_tier_display(), said),
            "component": [{"code": _local(*code), **part} for code, part in parts.items()],
        }
    else:
        value = {"dataAbsentReason": concept(codes.ABSENT[film.status], text=lead.explanation)}
    return _resource(
        "Observation",
        study,
        status=status(CurrentReport.of(study)),
        category=[concept(codes.IMAGING)],
        code=concept(codes.RISK),
        subject=_subject(study),
        effectiveDateTime=study.taken_on.isoformat(),
        issued=analysis and analysis.created_at.isoformat(),
        note=[{"text": line} for line in narrative.estimate(study)],
        device=analysis and {"display": f"PulmoScan model {analysis.model_id}"},
        derivedFrom=[{"reference": f"ImagingStudy/{study.pk}"}],
        **value,
    )


def diagnostic_report(study: Study, base: str) -> Json:
    current = CurrentReport.of(study)
    signings = [current.report, *current.addenda] if current.report and current.is_signed else []
    if study.withdrawn_because:
        lines = [f"{_('Withdrawn as entered in error:')} {study.withdrawn_because}"]
    else:
        reading = narrative.reading(current) or [_("Not signed by a clinician")]
        lines = [*reading, _("Model's estimate") + ":", *narrative.estimate(study)]
    stands = signings and not study.withdrawn_because
    return _resource(
        "DiagnosticReport",
        study,
        identifier=[_order(study)],
        status=status(current),
        category=[concept(codes.RADIOLOGY)],
        code=concept(codes.CHEST_XRAY, codes.IMAGING_REPORT),
        subject=_subject(study),
        effectiveDateTime=study.taken_on.isoformat(),
        issued=signings and signings[-1].signed_at.isoformat(),
        performer=[{"display": study.clinic.name}],
        resultsInterpreter=[{"display": n} for n in dict.fromkeys(s.signer_name for s in signings)],
        result=[{"reference": f"Observation/{study.pk}"}],
        imagingStudy=[{"reference": f"ImagingStudy/{study.pk}"}],
        conclusion="\n".join(lines),
        conclusionCode=[_local(study.finding, study.get_finding_display())] if stands else [],
        presentedForm=[{"contentType": "application/pdf", "url": f"{base}/Binary/{study.pk}"}],
    )


def status(current: CurrentReport) -> str:
    """To a system that had the first report, a second reading is an amendment."""
    if current.standing == Standing.WITHDRAWN:
        return "entered-in-error"
    if current.standing == Standing.FINAL and current.report and current.report.sequence > 1:
        return "amended"
    return current.standing.value


def outcome(http_status: int, message: str, code: str | None = None) -> Json:
    code = code or ISSUE_TYPES.get(http_status, "invalid")
    issue = {"severity": "error", "code": code, "diagnostics": message}
    return _tidy({"resourceType": "OperationOutcome", "issue": [issue]})


def _subject(study: Study) -> Json:
    """A study in doubt refers to no one, and doesn't repeat the details that it came with."""
    if study.patient_id:
        return {"reference": f"Patient/{study.patient_id}"}
    return {"display": _("Patient not confirmed")}


def _order(study: Study) -> Json | None:
    number = accession_number(study, study.patient)
    return {"type": concept(codes.ACCESSION), "value": number} if number else None


def _series(uid: str, films: list[Film]) -> Json:
    modality = films[0].modality if films[0].modality in codes.MODALITIES else "OT"
    return {
        "uid": uid,
        "modality": {"system": codes.DICOM, "code": modality},
        "numberOfInstances": len(films),
        "instance": [
            {
                "uid": film.instance_uid,
                "sopClass": {"system": codes.URI, "code": f"urn:oid:{film.sop_class_uid}"},
                "title": film.view,
            }
            for film in films
            if _uid(film.instance_uid) and _uid(film.sop_class_uid)
        ],
    }


def _uid(sent: str) -> str:
    return sent if FHIR_ID.fullmatch(sent) else ""


def _local(code: str, display: str, text: str = "") -> Json:
    return concept((codes.LOCAL, code, display), text=text)


def _resource(kind: str, row: Patient | Study, **elements: Any) -> Json:
    return _tidy({"resourceType": kind, "id": str(row.pk), **elements})


def _tidy(value: Any) -> Any:
    """FHIR's JSON has no nulls, and nothing empty."""
    if isinstance(value, dict):
        return {
            name: kept for name, part in value.items() if (kept := _tidy(part)) is not None
        } or None
    if isinstance(value, list):
        return [kept for part in value if (kept := _tidy(part)) is not None] or None
    return (value.translate(CONTROLS).strip() or None) if isinstance(value, str) else value
