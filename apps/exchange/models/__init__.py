from .deliveries import Delivery
from .destinations import AllowedHost, Destination
from .devices import Arrival, Device, Stranger

__all__ = [
    "AllowedHost",
    "Arrival",
    "Delivery",
    "Destination",
    "Device",
    "Stranger",
]
