"""Settings. docs/running.md lists the environment variables."""

import shutil
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.http.request import split_domain_port

from apps.inference.engine.processor import cores

from .addresses import public_url
from .home import open_home, secret_key

env = environ.Env()
PACKAGE = Path(__file__).parent
HOME = open_home()
env.read_env(HOME / "settings.env")

BUCKET = env.str("PULMOSCAN_BUCKET", "")
# Machines that share a bucket must share the key too, so none may make its own.
SECRET_KEY = env.str("PULMOSCAN_SECRET_KEY", env.NOTSET if BUCKET else "") or secret_key(HOME)
DEBUG = False
ROOT_URLCONF = "pulmoscan.urls"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"

LANGUAGE_CODE = "en-gb"
LANGUAGES = [("en-gb", "English"), ("es", "Español")]
REPORT_LANGUAGES = [*LANGUAGES, ("fr", "Français"), ("hi", "हिन्दी"), ("ar", "العربية")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 60 * 60
LOCALE_PATHS = [PACKAGE / "locale"]
FORMAT_MODULE_PATH = "pulmoscan.formats"

# The network

PUBLIC_URL = public_url(env.str("PULMOSCAN_URL", "") or "http://127.0.0.1:8000")
HAS_PUBLIC_URL = bool(env.str("PULMOSCAN_URL", ""))
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    split_domain_port(urlsplit(PUBLIC_URL).netloc)[0],
]
USES_HTTPS = PUBLIC_URL.startswith("https:")
PROXY = env.str("PULMOSCAN_PROXY", "127.0.0.1")  # Whose X-Forwarded headers to believe
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = USES_HTTPS
SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
SECURE_REDIRECT_EXEMPT = ["^healthz$", "^metrics$"]
SECURE_HSTS_SECONDS = 180 * 24 * 60 * 60  # Under the year that browsers' preload lists ask for
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

SENDS_EMAIL = bool(env.str("EMAIL_URL", ""))
vars().update(env.email_url_config(env.str("EMAIL_URL", "") or "dummymail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("PULMOSCAN_MAIL_FROM", f"pulmoscan@{urlsplit(PUBLIC_URL).hostname}")

INSTALLED_APPS = [
    "apps.accounts",
    "apps.studies",
    "apps.inference",
    "apps.reports",
    "apps.exchange",
    "apps.quality",
    "apps.upkeep",
    "apps.portal",
    "apps.api",
    "axes",
    "captcha",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "django_otp",
    "django_otp.plugins.otp_static",
    "django_otp.plugins.otp_totp",
    "django_q",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.accounts.middleware.no_store",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "apps.accounts.middleware.end_idle_login",
    "django_otp.middleware.OTPMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "apps.accounts.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel has the templates inside the package, and a checkout beside it.
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.i18n", "django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "apps.portal.forms.Renderer"

# Storage

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db()}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "db.sqlite3"}}
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
else:
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)

MEDIA_ROOT = HOME / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
STORAGES = {
    "default": {"BACKEND": "pulmoscan.storage.SyncedStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if BUCKET:  # boto3 reads the endpoint and the keys from its own AWS_ variables.
    AWS_STORAGE_BUCKET_NAME = BUCKET
    STORAGES["default"]["BACKEND"] = "pulmoscan.s3.Bucket"
BACKUP_FOLDER = env.str("PULMOSCAN_BACKUP_FOLDER", "")
METRICS_TOKEN = env.str("PULMOSCAN_METRICS_TOKEN", "")
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

# Signing in

AUTH_USER_MODEL = "accounts.User"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.BCryptSHA256PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
IDLE_SECONDS = env.int("PULMOSCAN_IDLE_MINUTES", 30) * 60
SESSION_COOKIE_AGE = IDLE_SECONDS + 60 * 60
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# By account and network address together, so that a stranger locks out only themselves.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 5, timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
AXES_USERNAME_FORM_FIELD = "username"
AXES_USERNAME_CALLABLE = "apps.accounts.lockout.address_tried"
AXES_LOCKOUT_CALLABLE = "apps.accounts.lockout.locked_out"
AXES_SENSITIVE_PARAMETERS = ["username", "email", "otp", "old_password", "password_again"]
CAPTCHA_FLITE_PATH = shutil.which("flite")
CAPTCHA_LENGTH, CAPTCHA_TIMEOUT, CAPTCHA_FONT_SIZE = 5, 30, 36
CAPTCHA_LETTER_ROTATION = (-25, 25)
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
OTP_TOTP_ISSUER = "PulmoScan"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

# Workers

TASK_SECONDS = 120
Q_CLUSTER = {
    "name": "pulmoscan",
    **({"redis": env.str("REDIS_URL")} if env.str("REDIS_URL", "") else {"orm": "default"}),
    "workers": env.int("PULMOSCAN_WORKERS", min(cores(), 8)),
    "poll": 0.02,
    "queue_limit": 1,
    "timeout": TASK_SECONDS,
    "retry": 5 * TASK_SECONDS,
    "recycle": 1_000_000,
    # A task is only a doorbell. Its outcome is on the film's row, so none is kept or run again.
    "save_limit": -1,
    "ack_failures": True,
    "scheduler": False,
    "log_level": "WARNING",
}

# Each function is called this many seconds apart, by one of the machines that run workers.
CHORES = {
    "apps.inference.research_scoring.score_recent": 10,
    "apps.reports.alerts.send_alerts": 30,
    "apps.exchange.sending.send_due": 2,
    "apps.exchange.planning.catch_up": 10,
    "apps.exchange.devices.watch": 600,
    "apps.quality.counts.recount_due": 15,
    "apps.quality.rehearsals.run_waiting": 10,
    "apps.reports.tallies.count_past_days": 10 * 60,
    "apps.reports.erasure.apply_retention": 60 * 60,
    "apps.upkeep.nightly.back_up_if_due": 10 * 60,
    "apps.accounts.expiry.delete_expired": 60 * 60,
}

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.api.authentication.Bearer"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {
        "user": env.str("PULMOSCAN_API_RATE", "12000/min"),
        "anon": "600/min",
    },
    "NUM_PROXIES": 0,  # The web server has already put the client's own address in its place.
    "EXCEPTION_HANDLER": "apps.api.errors.handle",
}
SIMPLE_JWT = {
    "ACCESS_TOKEN_LIFETIME": timedelta(minutes=15),
    "REFRESH_TOKEN_LIFETIME": timedelta(hours=12),
}
SPECTACULAR_SETTINGS = {
    "TITLE": "PulmoScan",
    "VERSION": "1",
    "DESCRIPTION": "Every score is a model estimate, not a diagnosis.",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [],  # Choices stay with their fields, and need no names of their own.
    "SERVE_AUTHENTICATION": [],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        "apps": {"level": env.str("PULMOSCAN_LOG_LEVEL", "INFO")},
        "axes": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
