"""Gives each view of a class its own curve, and has every course traced again."""

from typing import Any

from django.db import migrations
from django.db.models import F

VIEWS = 11


def forwards(apps: Any, schema_editor: Any) -> None:
    tracings = apps.get_model("mastery", "Tracing").objects
    for pk, curve in list(tracings.values_list("pk", "curve")):
        tracings.filter(pk=pk).update(curve=[[slope] * VIEWS for slope in curve])
    later = F("revision") + 1
    apps.get_model("courses", "Course").objects.update(revision=later, shared_revision=later)


class Migration(migrations.Migration):
    dependencies = [("mastery", "0001_initial")]
    # Only a restore goes backwards, and it does so on an empty database.
    operations = [migrations.RunPython(forwards, migrations.RunPython.noop)]
