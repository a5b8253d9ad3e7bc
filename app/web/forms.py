from typing import Annotated

from fastapi import Form

# Postgres cannot store NUL.
FormText = Annotated[str, Form(max_length=1000, pattern=r"^[^\x00]*$")]
