"""What the staff's pages show of connections."""

from typing import Any

from django import template
from django.db.models import Count

from apps.studies.models import Status, Study

from ..devices import silent_devices
from ..downloads import has_overlay
from ..models import Delivery, Destination
from ..sending import undelivered

register = template.Library()
register.filter(has_overlay)


@register.inclusion_tag("exchange/deliveries.html", takes_context=True)
def deliveries(context: template.Context, study: Study) -> dict[str, Any]:
    """It updates itself while one is on its way, or while a film that may make one is queued."""
    rows = list(study.deliveries.select_related("destination__host"))
    is_live = any(row.state == Delivery.State.WAITING for row in rows) or (
        any(film.status == Status.QUEUED for film in study.films.all())
        and Destination.objects.exists()
    )
    return {"request": context["request"], "study": study, "rows": rows, "is_live": is_live}


@register.inclusion_tag("exchange/notices.html", takes_context=True)
def connection_notices(context: template.Context) -> dict[str, Any]:
    stuck = undelivered().order_by().values("clinic__slug", "clinic__name")
    return {
        "request": context["request"],
        "silent": silent_devices(),
        "undelivered": stuck.annotate(number=Count("pk")),
    }
