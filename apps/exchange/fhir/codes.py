"""The code systems that resources use. docs/fhir.md lists the local codes."""

from typing import Any

Json = dict[str, Any]

LOCAL = "urn:pulmoscan:codes"
LOINC = "http://loinc.org"
DICOM = "http://dicom.nema.org/resources/ontology/DCM"
DICOM_UID = "urn:dicom:uid"
URI = "urn:ietf:rfc:3986"
HL7 = "http://terminology.hl7.org/CodeSystem"
GENDERS = {"F": "female", "M": "male", "O": "other", "": "unknown"}
MODALITIES = ("CR", "DX", "RG")  # Any other film is OT, "other".

# A system, a code and its display
CHEST_XRAY = (LOCAL, "chest-xray", "Chest X-ray")
IMAGING_REPORT = (LOINC, "18748-4", "Diagnostic imaging study")
RISK = (LOCAL, "pneumonia-risk", "Pneumonia risk, a model estimate")
RADIOLOGY = (f"{HL7}/v2-0074", "RAD", "Radiology")
IMAGING = (f"{HL7}/observation-category", "imaging", "Imaging")
RECORD_NUMBER = (f"{HL7}/v2-0203", "MR", "Medical record number")
ACCESSION = (f"{HL7}/v2-0203", "ACSN", "Accession ID")
ABSENT = {
    "queued": (f"{HL7}/data-absent-reason", "temp-unknown", "Temporarily Unknown"),
    "not_assessed": (f"{HL7}/data-absent-reason", "not-performed", "Not Performed"),
    "failed": (f"{HL7}/data-absent-reason", "error", "Error"),
}


def concept(*codings: tuple[str, str, str], text: str = "") -> Json:
    named = [dict(zip(("system", "code", "display"), coding, strict=True)) for coding in codings]
    return {"coding": named, "text": text or codings[0][2]}
