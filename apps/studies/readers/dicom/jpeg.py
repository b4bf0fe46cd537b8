"""A pydicom plugin for 12-bit and lossless JPEG, on the libjpeg-turbo inside imagecodecs.

pydicom's own plugins for these are either GPL, or crash on a corrupt byte.
"""

from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

NAME = "imagecodecs"
SYNTAXES = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
DECODER_DEPENDENCIES = dict.fromkeys(SYNTAXES, (NAME,))
END_OF_IMAGE = b"\xff\xd9"


def register() -> None:
    for syntax in SYNTAXES:
        get_decoder(syntax).add_plugin(NAME, (__name__, decode.__name__))


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode(frame: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    if END_OF_IMAGE not in frame[-16:]:  # libjpeg would fill in the rest with grey.
        raise ValueError("The JPEG is cut short")
    pixels = imagecodecs.jpeg8_decode(frame)
    if pixels.shape[:2] != (runner.rows, runner.columns):
        raise ValueError("The JPEG is not the size that the header gives")
    if pixels.ndim == 3:
        runner.set_option("planar_configuration", 0)
        if runner.transfer_syntax == uid.JPEGExtended12Bit:  # Lossless leaves colours as they are.
            runner.set_option("photometric_interpretation", "RGB")
    return pixels.astype(f"<u{runner.bits_allocated // 8}").tobytes()
