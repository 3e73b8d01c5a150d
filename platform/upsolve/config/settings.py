"""Settings, all from the environment. docs/operating.md lists them."""

import secrets
from pathlib import Path

import environ
from django.conf import global_settings
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path

env = environ.Env()

UPSOLVE_HOME = Path(env.str("UPSOLVE_HOME", "") or user_data_path("upsolve")).expanduser().resolve()
UPSOLVE_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
UPSOLVE_ENCODERS = env.str("UPSOLVE_ENCODERS", "")
UPSOLVE_API_WAIT_SECONDS = env.float("UPSOLVE_API_WAIT_SECONDS", 30)
UPSOLVE_JOB_SILENCE_SECONDS = env.float("UPSOLVE_JOB_SILENCE_SECONDS", 90)
UPSOLVE_RETRAIN_DAYS = env.float("UPSOLVE_RETRAIN_DAYS", 7)
UPSOLVE_SYNC_MINUTES = env.float("UPSOLVE_SYNC_MINUTES", 60)
UPSOLVE_JUDGE_HOSTS = env.list("UPSOLVE_JUDGE_HOSTS", default=[])
UPSOLVE_CODEFORCES_URL = env.str("UPSOLVE_CODEFORCES_URL", "https://codeforces.com")
UPSOLVE_ATCODER_URL = env.str("UPSOLVE_ATCODER_URL", "https://kenkoooo.com/atcoder")
UPSOLVE_DMOJ_URL = env.str("UPSOLVE_DMOJ_URL", "https://dmoj.ca")


def _stored_secret() -> str:
    path = UPSOLVE_HOME / "secret-key"
    with FileLock(UPSOLVE_HOME / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


def _smtp_mailer() -> dict[str, object]:
    url = env.email_url()
    if ".smtp." not in url["EMAIL_BACKEND"] or not url["EMAIL_HOST"]:
        raise ImproperlyConfigured("EMAIL_URL must name a mail server, as in smtp+tls://host:587.")
    return {
        "OPTIONS": {
            "host": url["EMAIL_HOST"],
            "port": url["EMAIL_PORT"],
            "username": url["EMAIL_HOST_USER"],
            "password": url["EMAIL_HOST_PASSWORD"],
            "use_tls": url.get("EMAIL_USE_TLS"),
            "use_ssl": url.get("EMAIL_USE_SSL"),
            "timeout": 20,
        }
    }


SECRET_KEY = env.str("UPSOLVE_SECRET_KEY", "") or _stored_secret()
DEBUG = env.bool("UPSOLVE_DEBUG", False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("UPSOLVE_HOSTS", default=[])]

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_filters",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
    "upsolve.accounts",
    "upsolve.backups",
    "upsolve.common",
    "upsolve.courses",
    "upsolve.demo",
    "upsolve.estimates",
    "upsolve.imports",
    "upsolve.jobs",
    "upsolve.mastery",
    "upsolve.practice",
    "upsolve.problems",
    "upsolve.sets",
    "upsolve.students",
    "upsolve.submissions",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "upsolve.common.middleware.refuse_nul",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "upsolve.config.urls"

# A wheel holds templates and static files in the package; a checkout, at its root.
_PACKAGE = Path(__file__).resolve().parent.parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "upsolve.common.templatetags.figures",
            ],
        },
    },
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = UPSOLVE_HOME / "files"
STORAGES = global_settings.STORAGES | {
    "default": env.json("UPSOLVE_STORAGE", global_settings.STORAGES["default"])
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 2**20

MAILERS = {"default": _smtp_mailer()} if env.str("EMAIL_URL", "") else {}
SILENCED_SYSTEM_CHECKS = ["mail.W001"]  # a site may send no e-mail
DEFAULT_FROM_EMAIL = env.str("UPSOLVE_FROM_EMAIL", "upsolve@localhost")

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db() | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": UPSOLVE_HOME / "upsolve.sqlite3",
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": (
                    "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
                    " PRAGMA secure_delete=ON"  # an erased student must not linger in free pages
                ),
            },
        }
    }
TIME_ZONE = "UTC"

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
# By account and address together: a whole class may share one address.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "upsolve.accounts.authentication.attempted_email"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

UPSOLVE_HTTPS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = env.bool("UPSOLVE_HTTPS", False)
SECURE_SSL_REDIRECT = SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = UPSOLVE_HTTPS
SECURE_HSTS_SECONDS = 365 * 86400 * UPSOLVE_HTTPS
SECURE_CSP = {
    "default-src": ["'self'"],
    # Plotly adds an empty style element and fills it by script: this is the empty hash.
    "style-src": ["'self'", "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"],
    "img-src": ["'self'", "data:", "blob:"],
    "form-action": ["'self'"],
    "frame-ancestors": ["'none'"],
    "base-uri": ["'none'"],
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "upsolve.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": "3000/min"},
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "upsolve.common.api.Pagination",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "upsolve.common.api.handle_exception",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Upsolve",
    "VERSION": "1",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "SCHEMA_PATH_PREFIX": r"/api/v1(/courses/\{slug\}(?=/.))?",
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # choices stay beside their fields
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "")
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "short"
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 2}
CELERY_BEAT_SCHEDULE_FILENAME = str(UPSOLVE_HOME / "beat")
CELERY_BEAT_SCHEDULE = {
    name: {"task": f"upsolve.{name}", "schedule": seconds, "options": {"expires": 5 * seconds}}
    for name, seconds in (("sweep", 1), ("housekeep", 3600))
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "upsolve.common.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        name: {"level": "ERROR", "handlers": []}
        for name in ("django", "axes", "waitress.queue", "huggingface_hub")
    },
}
