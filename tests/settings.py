"""The real settings, in a home that is thrown away."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="pulmoscan-test-")
os.environ["PULMOSCAN_HOME"] = _home.name

from pulmoscan.settings import *  # noqa: E402, F403

CACHES = {"default": {"BACKEND": "django.core.cache.backends.dummy.DummyCache"}}
LOGGING["loggers"]["apps"]["level"] = "WARNING"  # noqa: F405
# bcrypt is slow by design. The tests in whole/ run the real server, which uses it.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
