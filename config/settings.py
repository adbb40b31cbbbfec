"""One settings module for both ways to run. `.env.example` explains each variable."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from config import env
from core import logs

BASE_DIR = Path(__file__).resolve().parent.parent
CITEWELL_HOME = Path(env.text("CITEWELL_HOME", ".citewell")).expanduser().resolve()
if not (env.text("SECRET_KEY") and env.text("DATABASE_URL")):
    env.make_home(CITEWELL_HOME)
SECRET_KEY = env.text("SECRET_KEY") or env.generated_secret(CITEWELL_HOME)
SECRET_KEY_FALLBACKS = env.text("OLD_SECRET_KEY").split()

# The model and the search providers

LLM_BASE_URL = env.url("LLM_BASE_URL")
LLM_API_KEY = env.text("LLM_API_KEY")
LLM_MODEL = env.text("LLM_MODEL")
LLM_MODELS = env.text("LLM_MODELS").replace(",", " ").split()
LLM_CHECK_MODEL = env.text("LLM_CHECK_MODEL")
LLM_TOOLS = env.flag("LLM_TOOLS", True)
LLM_API = env.text("LLM_API") and env.choice("LLM_API", "", ("chat", "responses", "anthropic"))
LLM_CONTEXT_TOKENS = env.number("LLM_CONTEXT_TOKENS", 0, least=512)
LLM_REASONING_EFFORT = env.text("LLM_REASONING_EFFORT").lower()
LLM_TIMEOUT_SECONDS = env.number("LLM_TIMEOUT_SECONDS", 600, least=1)
BRAVE_API_KEY = env.text("BRAVE_API_KEY")
BRAVE_BASE_URL = env.url("BRAVE_BASE_URL", "https://api.search.brave.com/res/v1")
TAVILY_API_KEY = env.text("TAVILY_API_KEY")
TAVILY_BASE_URL = env.url("TAVILY_BASE_URL", "https://api.tavily.com")
OPENAI_SEARCH_API_KEY = env.text("OPENAI_SEARCH_API_KEY")
OPENAI_SEARCH_BASE_URL = env.url("OPENAI_SEARCH_BASE_URL", "https://api.openai.com/v1")
OPENAI_SEARCH_MODEL = env.text("OPENAI_SEARCH_MODEL", "gpt-6-luna")
SEARXNG_URL = env.url("SEARXNG_URL")
OUTBOUND_PRIVATE_HOSTS = env.hosts_with_ports("OUTBOUND_PRIVATE_HOSTS")
KEEP_QUOTATIONS = env.flag("KEEP_QUOTATIONS", True)
MAX_RUNNING_REPLIES = env.number("MAX_RUNNING_REPLIES", 400)
MAX_RUNNING_STEPS = env.number("MAX_RUNNING_STEPS", 24, least=1)
REQUESTS_PER_MINUTE = env.number("REQUESTS_PER_MINUTE", 120)

# Selling plans

STRIPE_SECRET_KEY = env.text("STRIPE_SECRET_KEY")
STRIPE_WEBHOOK_SECRET = env.text("STRIPE_WEBHOOK_SECRET")
STRIPE_BASE_URL = env.url("STRIPE_BASE_URL", "https://api.stripe.com")

# The company's network

HTTPS_PROXY = env.proxy("HTTPS_PROXY")
HTTP_PROXY = env.proxy("HTTP_PROXY")
NO_PROXY = env.proxy_variable("NO_PROXY").replace(",", " ").split()
SSL_CERT_FILE = env.certificate_file("SSL_CERT_FILE")

# The public address

SITE_URL = env.url("SITE_URL")
FORWARDED_ALLOW_IPS = env.text("FORWARDED_ALLOW_IPS", "127.0.0.1")
OWN_DOMAINS = env.sites("OWN_DOMAINS")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if SITE_URL:
    _site = urlsplit(SITE_URL)
    ALLOWED_HOSTS.append(_site.hostname or "")
    CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"]
if SITE_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # Redirecting an API client is no help: it has already sent its token over plain HTTP.
    SECURE_REDIRECT_EXEMPT = [r"^(api/)?v1/"]
    # HSTS preloading affects a whole domain permanently, so its owner should set it, at the proxy.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# Storage

_database_url = env.address("DATABASE_URL", "postgres", "postgresql", "sqlite")
DATABASES: dict[str, dict[str, Any]] = {
    "default": environ.Env.db_url_config(_database_url)
    if _database_url
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": CITEWELL_HOME / "citewell.sqlite3"}
}
_database = DATABASES["default"]
if "sqlite" in _database["ENGINE"]:
    _database["CONN_MAX_AGE"] = None
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
    }
else:
    _database["ENGINE"] = "config.server.postgresql"
    _database.setdefault("OPTIONS", {})["pool"] = {
        "min_size": 1,
        "max_size": 20,  # One for each thread that uses the database.
        "timeout": 10,
        # The pool's backoff doubles until this timeout, so a longer one would delay recovery.
        "reconnect_timeout": 10,
    }

REDIS_URL = env.address("REDIS_URL", "redis", "rediss", "unix")
CACHES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "config.server.redis_cache.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {
            "pool_class": "config.server.redis_pool.SharedPool",
            "socket_timeout": 2,
            "socket_connect_timeout": 2,
        },
    }
    if REDIS_URL
    else {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 50_000}}
}


# Background work and mail

BACKGROUND = env.choice("BACKGROUND", "thread", ("thread", "celery"))
if BACKGROUND == "celery" and not REDIS_URL:
    raise ImproperlyConfigured("BACKGROUND=celery needs REDIS_URL.")
CELERY_BROKER_URL = REDIS_URL or "memory://"
CELERY_TASK_IGNORE_RESULT = True
# A paused Redis must not hold the request that queues a task.
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 5, "socket_connect_timeout": 2}
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
# Or Celery closes the connection pool around each task, while a study's steps are using it.
CELERY_DB_REUSE_MAX = 2**62
# Each is safe to run twice, late, or in several processes at once.
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    task: {"task": task, "schedule": seconds}
    for task, seconds in {
        "research.tasks.advance": 15,
        "billing.tasks.close_months": 60,
        "billing.tasks.warn_admins": 60,
        "billing.tasks.end_grace_periods": 60,
        "agents.knowledge.tasks.resume_indexing": 300,
        "projects.tasks.resume_indexing": 300,
        "conversations.search.tasks.update_index": 5,
        "conversations.tasks.erase_expired": 600,
        "orgs.tasks.clear_expired": 3600,
    }.items()
}

HAS_MAIL = bool(env.text("EMAIL_URL"))
globals().update(environ.Env.email_url_config(env.text("EMAIL_URL", "dummymail://")))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.text(
    "EMAIL_FROM", f"Citewell <citewell@{urlsplit(SITE_URL).hostname or 'localhost'}>"
)

# Django

INSTALLED_APPS = [
    "config",
    "console",
    "studio",
    "gateways",
    "research",
    "conversations",
    "projects",
    "agents",
    "websearch",
    "billing",
    "orgs",
    "core",
    "unfold.apps.BasicAppConfig",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "django_htmx",
    "template_partials",
    "rest_framework",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "config.server.monitoring.observe",
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "orgs.repeats.AnswerRepeats",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "orgs.repeats.ClaimRequest",
    "core.clock.note_time_zone",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "orgs.accounts.installation",
            ]
        },
    }
]
STATIC_URL = "/static/"
SERIALIZATION_MODULES = {"jsonl": "console.dump_format"}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 12_000
MAX_REQUEST_BYTES = 55 * 1024 * 1024

CONTENT_SECURITY_POLICY: dict[str, Any] = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF, "data:"],
        "font-src": [SELF],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    }
}

# Accounts

AUTH_USER_MODEL = "orgs.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "orgs.accounts.AccountAdapter"
ACCOUNT_FORMS = {"reset_password_from_key": "orgs.accounts.SetPasswordByLinkForm"}
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
OPEN_SIGNUP = env.flag("OPEN_SIGNUP", False)
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if OPEN_SIGNUP and HAS_MAIL else "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Citewell] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_SESSION_REMEMBER = True
MFA_ADAPTER = "orgs.accounts.MFAAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Citewell"
MFA_TOTP_TOLERANCE = 1

OIDC_URL = env.url("OIDC_URL")
OIDC_NAME = env.text("OIDC_NAME", "single sign-on") if OIDC_URL else ""
OIDC_TRUSTED_DOMAINS = env.text("OIDC_TRUSTED_DOMAINS").lower().replace(",", " ").split()
if OIDC_URL:
    INSTALLED_APPS += ["allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"]
    SOCIALACCOUNT_ADAPTER = "orgs.single_sign_on.Adapter"
    SOCIALACCOUNT_EMAIL_AUTHENTICATION = SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
    _client = {"client_id": env.text("OIDC_CLIENT_ID"), "secret": env.text("OIDC_CLIENT_SECRET")}
    _app = {"provider_id": "sso", "name": OIDC_NAME, "settings": {"server_url": OIDC_URL}, **_client}
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"OAUTH_PKCE_ENABLED": True, "APPS": [_app]}}
    # The sign-in form's redirects may pass through several of the identity provider's hosts.
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"] += [f"{urlsplit(OIDC_URL).scheme}:"]

UNFOLD = {
    "SITE_TITLE": "Citewell",
    "SITE_HEADER": "Org settings",
    "SITE_SUBHEADER": "console.admin_menu.org_name",
    "SITE_ICON": f"{STATIC_URL}core/logo.svg",
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}core/logo.svg"}],
    "SITE_URL": None,
    "SHOW_HISTORY": False,
    "SHOW_VIEW_ON_SITE": False,
    "STYLES": [f"{STATIC_URL}core/base.css", f"{STATIC_URL}orgs/admin.css"],
    "SCRIPTS": [f"{STATIC_URL}orgs/admin.js"],
    "SIDEBAR": {"navigation": "console.admin_menu.menu"},
    "ACCOUNT": {"navigation": [{"title": "Your account", "link": "/account/"}]},
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["orgs.auth.TokenAuthentication", "orgs.auth.PageAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "EXCEPTION_HANDLER": "core.errors.to_response",
    # `@extend_schema` imports this at start-up, so it is an empty base. config/openapi.py adds the real one.
    "DEFAULT_SCHEMA_CLASS": "rest_framework.schemas.inspectors.ViewInspector",
}
SPECTACULAR_SETTINGS = {
    "COMPONENT_SPLIT_REQUEST": True,
    "SORT_OPERATIONS": False,
    # Choices stay in their fields, without DRF's labels.
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}

LOG_LEVEL = env.choice("LOG_LEVEL", "info", ("debug", "info", "warning", "error", "critical")).upper()
JSON_LOGS = env.choice("LOG_FORMAT", "json" if SITE_URL else "text", ("json", "text")) == "json"
METRICS_TOKEN = env.text("METRICS_TOKEN")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"lines": {"()": "core.logs.Formatter", "as_json": JSON_LOGS}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "lines"}},
    "root": {"handlers": ["console"], "level": LOG_LEVEL},
    "loggers": {
        "django": {"handlers": [], "level": "INFO"},
        # config.server.monitoring logs each status, so this is only for tracebacks.
        "django.request": {"level": "ERROR", "filters": [logs.has_error]},
        # These log addresses, the text that they are given, or their own start-up.
        "uvicorn.access": {"level": "WARNING", "propagate": False},
        **{
            name: {"level": "WARNING"}
            for name in ("httpx", "httpcore", "httpx2", "httpcore2", "sse_starlette")
        },
        "mcp": {"level": "CRITICAL"},
        "client": {"level": "CRITICAL"},
        "stripe": {"level": "WARNING"},
        "markdown_it": {"level": "WARNING"},
        "brave_search_python_client": {"level": "WARNING"},
    },
}
