"""The product's settings, in a home of their own and without encoders."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="upsolve-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith(("UPSOLVE_", "CELERY_"))]:
    del os.environ[_name]
os.environ |= {
    "UPSOLVE_HOME": _home,
    "UPSOLVE_ENCODERS": f"{_home}/no-encoders",
    "UPSOLVE_API_WAIT_SECONDS": "0",
    # No test may reach a real judge or mail server. Those that sync name their own stand-in.
    **{f"UPSOLVE_{judge}_URL": "" for judge in ("CODEFORCES", "ATCODER", "DMOJ")},
    "EMAIL_URL": "",
    # Never the DATABASE_URL of the shell, which may be a real installation's.
    "DATABASE_URL": os.environ.get("TEST_DATABASE_URL", ""),
}

from upsolve.config.settings import *  # noqa: E402, F403
from upsolve.config.settings import DATABASES  # noqa: E402

if not os.environ["DATABASE_URL"]:
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
