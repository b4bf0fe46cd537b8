from .deliveries import UNDELIVERED, Delivery
from .destinations import AllowedHost, Destination
from .devices import Arrival, Device, Stranger

__all__ = [
    "UNDELIVERED",
    "AllowedHost",
    "Arrival",
    "Delivery",
    "Destination",
    "Device",
    "Stranger",
]
