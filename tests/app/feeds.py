"""Small made-up files in the judges' formats."""

import json

_EVENTS = [
    ("contest", {"id": "cup", "start_time": "2026-03-01T10:00:00Z", "duration": "2:00:00"}),
    ("judgement-types", {"id": "AC", "solved": True}),
    ("judgement-types", {"id": "RE", "solved": False}),
    ("teams", {"id": "1", "name": "Owls"}),
    ("teams", {"id": "2", "name": "Larks"}),
    ("problems", {"id": "sum", "label": "A", "name": "Sum"}),
    ("problems", {"id": "cut", "label": "B", "name": "Cut"}),
    *(
        (
            "submissions",
            {"id": n, "team_id": n, "problem_id": "sum", "time": f"2026-03-01T10:0{n}Z"},
        )
        for n in "12"
    ),
    *(
        (
            "judgements",
            {
                "id": str(minute),
                "submission_id": sent,
                "judgement_type_id": word,
                "end_time": f"2026-03-01T10:{minute}Z",
            },
        )
        for minute, sent, word in ((11, "1", "RE"), (12, "2", "RE"), (13, "1", "AC"))
    ),
]
CLICS_LINES = [json.dumps({"type": kind, "id": data["id"], "data": data}) for kind, data in _EVENTS]


def atcoder_submission(number, second, result="AC"):
    names = {"problem_id": f"abc{number}_a", "contest_id": f"abc{number}", "user_id": "ann"}
    return names | {"id": number, "epoch_second": second, "result": result}
