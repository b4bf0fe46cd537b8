"""The titles by which DICOM systems call each other."""

from django.core.validators import RegexValidator

OWN_TITLE = "PULMOSCAN"
# PS3.5 6.2, application entity
validate_title = RegexValidator(
    r"^[ -\[\]-~]+\Z", "Use unaccented letters, digits and punctuation, but no backslash."
)
