"""Settings for tests. They read neither `.env` nor the developer's environment."""

import atexit
import os
import re
import shutil
import tempfile
from pathlib import Path

SETTING_NAMES = re.findall(r"^([A-Z_]+)=", (Path(__file__).parent.parent / ".env.example").read_text(), re.M)
for name in (*SETTING_NAMES, "https_proxy", "http_proxy", "no_proxy"):
    os.environ.pop(name, None)
home = tempfile.mkdtemp(prefix="citewell-test-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
os.environ.update(
    CITEWELL_ENV_FILE=os.devnull,
    CITEWELL_HOME=home,
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    REDIS_URL=os.environ.get("TEST_REDIS_URL", ""),
)

from config.settings import *  # noqa: E402, F403
from config.settings import CACHES, DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, as in use: the server's threads share it.
    DATABASES["default"]["TEST"] = {"NAME": f"{home}/test.sqlite3"}
CACHES["default"]["KEY_PREFIX"] = Path(home).name
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
CELERY_BEAT_SCHEDULE = {}  # Tests run the tasks themselves.
