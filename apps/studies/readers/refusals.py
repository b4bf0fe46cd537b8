"""The limits on a film's file, and why one can be refused."""

from enum import StrEnum

from .wording import _

MAX_BYTES = 200 * 1024 * 1024
MAX_PIXELS = 100_000_000
MIN_SIDE = 200


class FileFault(StrEnum):
    EMPTY = "empty_file"
    UNSUPPORTED = "unsupported_type"
    NOT_RADIOGRAPH = "not_radiograph"
    OWN_RESULT = "own_result"
    TOO_SMALL = "too_small"
    TOO_LARGE = "too_large"
    UNREADABLE = "unreadable"


class UnusableFile(Exception):
    """Carries a stable code for machines, and a message that a technician can act on."""

    def __init__(self, fault: FileFault, message: str) -> None:
        super().__init__(fault, message)
        self.fault = fault
        self.message = message

    def __str__(self) -> str:
        return self.message


def check_bytes(size: int) -> None:
    if size == 0:
        raise UnusableFile(FileFault.EMPTY, _("The file is empty. Export it again."))
    if size > MAX_BYTES:
        raise UnusableFile(
            FileFault.TOO_LARGE, _("The file is larger than %d MB.") % (MAX_BYTES >> 20)
        )


def check_not_small(width: int, height: int) -> None:
    if min(width, height) < MIN_SIDE:
        raise UnusableFile(
            FileFault.TOO_SMALL,
            _(
                "The image is too small: %(width)d × %(height)d px. Each side must be at least "
                "%(least)d px. Send the full-size film, not a thumbnail."
            )
            % {"width": width, "height": height, "least": MIN_SIDE},
        )


def check_not_large(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise too_many_pixels()


def too_many_pixels() -> UnusableFile:
    message = _("The image is larger than %d megapixels.") % (MAX_PIXELS // 1_000_000)
    return UnusableFile(FileFault.TOO_LARGE, message)


def damaged() -> UnusableFile:
    return UnusableFile(
        FileFault.UNREADABLE, _("The file is damaged or incomplete. Export it again.")
    )
