"""Logs as JSON lines. Paths and exceptions' messages may name a student, so neither is written."""

import json
import logging
import traceback
from datetime import UTC, datetime
from typing import Any


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if request := getattr(record, "request", None):
            route = getattr(request.resolver_match, "route", "?")
            entry["message"] = f"{getattr(record, 'status_code', '')} {request.method} /{route}"
        elif record.name == "waitress":
            entry["message"] = str(record.msg).partition(" /")[0]
        if record.exc_info and record.exc_info[0]:
            entry["error"] = record.exc_info[0].__name__
            frames = traceback.extract_tb(record.exc_info[2])
            entry["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(entry)
