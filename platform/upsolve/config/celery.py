"""The Celery app: `celery -A upsolve.config.celery worker`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "upsolve.config.settings")

app = Celery("upsolve")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks(["upsolve.jobs"])
