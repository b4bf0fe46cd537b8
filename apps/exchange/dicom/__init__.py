"""DICOM in and out: the listener, STOW-RS, and the objects that go back to a PACS."""
