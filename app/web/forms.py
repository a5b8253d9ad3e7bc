from typing import Annotated, Any

from fastapi import Depends, Form, Request
from pydantic import BaseModel

from app.web.protection import MAX_BODY_BYTES
from flaplab.errors import named_faults

# Postgres cannot store NUL.
FormText = Annotated[str, Form(max_length=1000, pattern=r"^[^\x00]*$")]


def table_form(model: type[BaseModel]) -> Any:
    """Reads a form whose fields repeat in each row. `Form()` stops at 1,000 fields."""

    async def read(request: Request) -> BaseModel:
        form = await request.form(max_files=0, max_fields=MAX_BODY_BYTES)
        with named_faults():
            return model.model_validate({name: form.getlist(name) for name in model.model_fields})

    return Depends(read)
