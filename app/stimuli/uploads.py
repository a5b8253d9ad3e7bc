"""A folder on the server that a browser fills one file at a time, and the state of its import."""

import secrets
import shutil
import time
from collections.abc import AsyncIterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import anyio
from fastapi.concurrency import contextmanager_in_threadpool
from pydantic import BaseModel, Field

from app.settings import Settings
from app.stimuli.archives import safe_parts
from flaplab.errors import ConflictError, InputError, NotFoundError
from flaplab.files import atomic_write

KEPT_SECONDS = 24 * 3600
SILENT_SECONDS = 600  # an import that says nothing for this long has been killed
SPARE_BYTES = 500_000_000  # left free, so that participants' answers can still be stored


class UploadState(BaseModel):
    state: Literal["receiving", "importing", "done", "failed"] = "receiving"
    stage: str = ""
    done: int = 0
    total: int = 0
    report: list[str] = Field([], description="What was imported and skipped, or why it failed")
    annotation_files: list[str] = Field([], description="If it failed for want of a choice")


@dataclass(frozen=True)
class Upload:
    folder: Path

    @property
    def files(self) -> Path:
        return self.folder / "uploaded"  # shown as the source of a set without annotations

    @property
    def _log(self) -> Path:
        """Appended to, since Windows cannot replace a file that is being read."""
        return self.folder / "states.jsonl"

    def path_of(self, name: str) -> Path:
        return self.files.joinpath(*safe_parts(name, "The upload"))

    async def receive(self, name: str, content: AsyncIterable[bytes], size: int) -> None:
        """Sending a file again replaces it. One that is cut short leaves nothing."""
        if shutil.disk_usage(self.folder).free < size + SPARE_BYTES:
            raise ConflictError("The server's disk is nearly full, so it takes no more files.")
        try:
            async with (
                contextmanager_in_threadpool(atomic_write(self.path_of(name))) as partial,
                await anyio.open_file(partial, "wb") as file,
            ):
                async for chunk in content:
                    await file.write(chunk)
        except OSError as error:
            raise InputError(f"Cannot store {name!r}: {error.strerror}.") from error

    def record(self, state: UploadState) -> None:
        with self._log.open("a", encoding="utf-8") as log:
            log.write(state.model_dump_json() + "\n")

    def state(self) -> UploadState:
        *lines, _unfinished = self._log.read_bytes().split(b"\n")
        state = UploadState.model_validate_json(lines[-1])
        if state.state == "importing" and self._log.stat().st_mtime < time.time() - SILENT_SECONDS:
            return UploadState(state="failed", report=["The import was stopped. Start it again."])
        return state


def begin_upload(settings: Settings, user_id: int) -> str:
    """Returns its key. Uploads that have lain untouched for a day are cleared away."""
    for old in (settings.cache_folder / "uploads").glob("*"):
        if old.stat().st_mtime < time.time() - KEPT_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    key = secrets.token_hex(12)
    upload = _upload(settings, user_id, key)
    upload.files.mkdir(parents=True)
    upload.record(UploadState())
    return key


def find_upload(settings: Settings, user_id: int, key: str) -> Upload:
    upload = _upload(settings, user_id, key)
    if not (key.isalnum() and len(key) < 100 and upload.folder.is_dir()):
        raise NotFoundError("There is no such upload, or it has expired. Choose the files again.")
    return upload


def _upload(settings: Settings, user_id: int, key: str) -> Upload:
    return Upload(settings.cache_folder / "uploads" / f"{user_id}-{key}")
