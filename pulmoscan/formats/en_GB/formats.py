"""The 24-hour clock, as in clinical records."""

TIME_FORMAT = "H:i"
DATETIME_FORMAT = "j M Y, H:i"
