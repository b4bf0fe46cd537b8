"""FHIR R4, as plain dicts."""
