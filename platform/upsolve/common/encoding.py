import base64
import json
from datetime import date
from typing import Any


class ExactEncoder(json.JSONEncoder):
    """Keeps the microseconds that Django's own encoder drops. `Field.to_python` reads it back."""

    def default(self, o: Any) -> str:
        return o.isoformat() if isinstance(o, date) else base64.b64encode(o).decode()
