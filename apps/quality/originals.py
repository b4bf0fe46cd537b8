"""Reads a film as it arrived, for work that can go on without it."""

from apps.inference.outages import is_from_storage, is_outage
from apps.studies.models import Altered, Film


def read_if_whole(film: Film) -> bytes | None:
    """None if its file is lost or changed. A fault that will pass is raised, and blames no film."""
    try:
        return film.read()
    except Exception as error:
        if isinstance(error, Altered) or (is_from_storage(error) and not is_outage(error)):
            return None
        raise
