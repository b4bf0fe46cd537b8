"""Makes the DICOM objects that carry results. Each is a new series in its film's study."""

from datetime import datetime
from io import BytesIO
from uuid import UUID

import numpy as np
from django.core.files.base import ContentFile
from django.utils import timezone, translation
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid

from apps.inference.results import Result
from apps.reports.current import CurrentReport
from apps.reports.services import report_pdf
from apps.studies.readers.dicom.parsing import OWN_MANUFACTURER

from .. import narrative
from ..identifiers import dicom_uid, report_version
from ..models import Delivery
from . import capture
from .placing import place

SOP_CLASSES = (uid.SecondaryCaptureImageStorage, uid.EncapsulatedPDFStorage)
# High, so that a viewer opens the film itself first
OVERLAY_SERIES, REPORT_SERIES, RETRACTION_SERIES = 9001, 9002, 9003


def overlay(result: Result, edition: int = 0) -> Dataset:
    """Of a film that has been analysed, whether or not it got a tier."""
    film, analysis = result.film, result.analysis
    assert analysis
    dataset = place(film.study, film.study.patient, film)
    _identify(dataset, analysis.pk, edition, OVERLAY_SERIES, analysis.created_at)
    # No tier here: a list of series has no room for its cautions.
    dataset.SeriesDescription = "PulmoScan estimate, not a diagnosis"
    if film.sop_class_uid and film.instance_uid:
        source = Dataset()
        source.ReferencedSOPClassUID = film.sop_class_uid
        source.ReferencedSOPInstanceUID = film.instance_uid
        dataset.SourceImageSequence = [source]
    with translation.override(capture.language(film.clinic)):
        return _secondary_capture(dataset, capture.result_picture(result))


def report(current: CurrentReport, edition: int = 0) -> Dataset:
    """PS3.3 A.45.1, of a signed report."""
    study = current.study
    assert current.report
    dataset = place(study, study.patient, None)
    signed_at = (current.addenda[-1] if current.addenda else current.report).signed_at
    changed_at = max([signed_at, *(mark.at for mark in current.marks)])
    _identify(dataset, report_version(current), edition, REPORT_SERIES, changed_at)
    dataset.SOPClassUID, dataset.Modality = uid.EncapsulatedPDFStorage, "DOC"
    dataset.SeriesDescription = dataset.DocumentTitle = f"PulmoScan report, {current.standing}"
    title = Dataset()
    title.CodeValue, title.CodeMeaning, title.CodingSchemeDesignator = narrative.REPORT_CODE
    dataset.ConceptNameCodeSequence = [title]
    dataset.AcquisitionDateTime = ""
    dataset.BurnedInAnnotation = "YES"
    dataset.VerificationFlag = "VERIFIED"
    dataset.MIMETypeOfEncapsulatedDocument = "application/pdf"
    with report_pdf(study=study).open("rb") as file:
        pdf = file.read()
    dataset.EncapsulatedDocumentLength = len(pdf)
    dataset.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    return dataset


def retraction(delivery: Delivery) -> Dataset:
    """Goes where the results went, since nothing that a PACS has stored can be taken back."""
    dataset = place(delivery.study, delivery.patient, delivery.film)
    _identify(dataset, delivery.key, delivery.edition, RETRACTION_SERIES, delivery.created_at)
    dataset.SeriesDescription = "PulmoScan: DISREGARD earlier results"
    with translation.override(capture.language(delivery.clinic)):
        picture = capture.notice_picture(narrative.retraction(delivery.created_at))
    return _secondary_capture(dataset, picture)


def as_file(dataset: Dataset) -> ContentFile:
    dataset.save_as(file := BytesIO(), enforce_file_format=True)
    return ContentFile(file.getvalue(), f"{dataset.SOPInstanceUID}.dcm")


def _identify(dataset: Dataset, key: UUID, edition: int, series: int, made_at: datetime) -> None:
    """What we add is ASCII, since the character set is the film's."""
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SeriesInstanceUID = dicom_uid(key, edition, dataset.StudyInstanceUID, "series")
    dataset.SOPInstanceUID = dicom_uid(key, edition, dataset.StudyInstanceUID, "instance")
    dataset.SeriesNumber, dataset.InstanceNumber = series, 1
    dataset.Manufacturer = dataset.SecondaryCaptureDeviceManufacturer = OWN_MANUFACTURER
    dataset.ConversionType = "WSD"
    made_at = timezone.localtime(made_at)
    dataset.SeriesDate = dataset.ContentDate = f"{made_at:%Y%m%d}"
    dataset.SeriesTime = dataset.ContentTime = f"{made_at:%H%M%S}"


def _secondary_capture(dataset: Dataset, picture: Image.Image) -> Dataset:
    """PS3.3 A.8.1."""
    dataset.SOPClassUID, dataset.Modality = uid.SecondaryCaptureImageStorage, "OT"
    dataset.ImageType = ["DERIVED", "SECONDARY"]
    dataset.BodyPartExamined, dataset.PatientOrientation = "CHEST", ""
    dataset.LossyImageCompression = "01"  # It is drawn from the display copy, a JPEG.
    dataset.set_pixel_data(np.asarray(picture), "RGB", 8, generate_instance_uid=False)
    return dataset
