"""Draws a result as one picture, with its words burned in. A PACS shows nothing else."""

from collections.abc import Iterator, Sequence
from functools import cache

from django.utils.translation import gettext as _
from PIL import Image, ImageDraw, ImageFont, ImageOps

from apps.accounts.models import Clinic
from apps.inference import drawings
from apps.inference.results import Result
from apps.inference.wording import DISCLAIMER
from apps.studies.templatetags.clinical import score

from .. import narrative

WIDTH, MARGIN = 1024, 24
LATIN = ("en-gb", "es", "fr")  # The font has no other script, so the rest get English.
# As on the pages. LOW is grey and never green, because it doesn't mean normal.
BANNERS = {"HIGH": "#b3261e", "MEDIUM": "#7a4b00", "LOW": "#3f4f5d"}
NO_TIER = "#4d3a92"
HEADLINE, BODY, SMALL = ("Bold", 40), ("Regular", 24), ("Regular", 18)
WHITE, AMBER, GREY = "#ffffff", "#ffd43b", "#d5dde4"

Paragraph = tuple[str, tuple[str, int], str]  # Its text, font and colour


def language(clinic: Clinic) -> str:
    return clinic.report_language if clinic.report_language in LATIN else LATIN[0]


def result_picture(result: Result) -> Image.Image:
    film, analysis = result.film, result.analysis
    assert analysis
    headline = f"{_('Pneumonia risk:')} {film.get_tier_display()}"
    top: list[Paragraph] = [
        (headline if film.tier else film.get_status_display().upper(), HEADLINE, WHITE),
        *((caution, BODY, AMBER) for caution in result.cautions),
        (result.explanation or _figures(result), BODY, WHITE),
    ]
    made = _("Made %(time)s, of this film alone. It replaces any earlier estimate of it.")
    bottom: list[Paragraph] = [
        (result.recommendation, BODY, GREY),
        (str(DISCLAIMER), BODY, WHITE),
        (_("Where the score came from. Red is strongest.") if film.tier else "", SMALL, GREY),
        (_("The film. Not for diagnostic reading."), SMALL, GREY),
        (made % {"time": narrative.minute(analysis.created_at)}, SMALL, GREY),
        (f"PulmoScan · {_('Model')} {analysis.model}", SMALL, GREY),
    ]
    colour = NO_TIER if film.is_overridden else BANNERS.get(film.tier, NO_TIER)
    return _stacked([_panel(top, colour), *_film(result), _panel(bottom, "black")])


def notice_picture(text: str) -> Image.Image:
    return _panel([(_("WITHDRAWN"), HEADLINE, WHITE), (text, BODY, WHITE)], NO_TIER)


def _figures(result: Result) -> str:
    film = result.film
    return f"{_('Calibrated score')} {score(film.score)} · {_('Side')}: {film.get_side_display()}"


def _film(result: Result) -> list[Image.Image]:
    """With its heat map if it has one. A file that couldn't be decoded has no picture at all."""
    if not result.has("preview"):
        return []
    jpeg = drawings.overlay(result.estimate, WIDTH) if result.estimate else result.file("preview")
    assert jpeg
    with jpeg.open("rb") as file:
        return [ImageOps.contain(Image.open(file, formats=["JPEG"]), (WIDTH, WIDTH))]


def _panel(paragraphs: Sequence[Paragraph], background: str) -> Image.Image:
    lines = [
        (line, _font(*style), colour)
        for text, style, colour in paragraphs
        for line in _wrapped(text, _font(*style))
    ]
    heights = [round(font.size * 1.45) for _, font, _ in lines]
    panel = Image.new("RGB", (WIDTH, sum(heights) + MARGIN), background)
    draw, top = ImageDraw.Draw(panel), MARGIN // 2
    for (line, font, colour), height in zip(lines, heights, strict=True):
        draw.text((MARGIN, top), line, colour, font)
        top += height
    return panel


def _wrapped(text: str, font: ImageFont.FreeTypeFont) -> Iterator[str]:
    line = ""
    for word in text.split():
        if line and font.getlength(f"{line} {word}") > WIDTH - 2 * MARGIN:
            yield line
            line = ""
        line = f"{line} {word}".strip()
    if line:
        yield line


def _stacked(parts: Sequence[Image.Image]) -> Image.Image:
    whole, top = Image.new("RGB", (WIDTH, sum(part.height for part in parts))), 0
    for part in parts:
        whole.paste(part, ((WIDTH - part.width) // 2, top))
        top += part.height
    return whole


@cache
def _font(weight: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(f"NotoSans-{weight}.ttf", size)
