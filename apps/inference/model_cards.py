"""An installed model's card, as part of a page."""

from functools import lru_cache

from django.utils.safestring import SafeString, mark_safe

from . import registry
from .models import InstalledModel
from .training import card


@lru_cache(maxsize=16)
def model_card_html(model: InstalledModel) -> SafeString:
    facts = registry.facts(model.hash)
    markdown = card.model_card(str(model), model.recipe, facts.training, facts.figures)
    html = card.as_html(markdown)  # It escapes any markup in the text.
    return mark_safe(html.replace("<table>", '<table tabindex="0">'))  # A wide one scrolls.
