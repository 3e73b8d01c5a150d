from django.db import models


class Judge(models.TextChoices):
    CODEFORCES = "codeforces"
    ATCODER = "atcoder", "AtCoder"
    DMOJ = "dmoj", "DMOJ"
    DOMJUDGE = "domjudge", "DOMjudge"
