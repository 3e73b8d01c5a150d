from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Model


class UserError(Exception):
    """A failure that the user can put right. Its message is one line that names the cause."""


def saved[Row: Model](row: Row, if_taken: str = "That exists already.") -> Row:
    """Checks a row's fields and saves it. Pages and the API then refuse the same things."""
    fixed = [field.name for field in row._meta.fields if not field.editable or field.is_relation]
    try:
        row.clean_fields(fixed)
        with transaction.atomic():
            row.save()
    except ValidationError as error:
        name, (message, *_) = next(iter(error.message_dict.items()))
        raise UserError(f"{name.replace('_', ' ').capitalize()}: {message}") from None
    except IntegrityError:
        raise UserError(if_taken) from None
    return row
