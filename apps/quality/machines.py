"""What an X-ray machine is called."""

from apps.studies.models import Machine


def machine_name(machine: Machine | None) -> str:
    """Empty for films that name none, so that a page can say so in its own language."""
    if machine is None:
        return ""
    make = f"{machine.manufacturer} {machine.model}".strip()
    return f"{machine.station} ({make})" if machine.station and make else machine.station or make
