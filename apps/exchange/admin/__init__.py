from . import destinations, devices  # noqa: F401
