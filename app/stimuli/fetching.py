"""Draws a set from MS-COCO's val2017, downloading only the files that the draw needs."""

import hashlib
from functools import partial
from pathlib import Path
from urllib.parse import quote

import httpx

from app.database.connection import Database
from app.stimuli.downloads import DownloadError, fetch_zip_member, request
from app.stimuli.importing import add_targets, read_annotation_file
from app.stimuli.report import ImportReport
from app.stimuli.storage import new_set
from flaplab.annotations.boxes import Photograph
from flaplab.errors import UnusableError
from flaplab.files import atomic_write
from flaplab.progress import Progress, no_progress

COCO_URL = "http://images.cocodataset.org"  # its certificate is for another name
ARCHIVE = "annotations/annotations_trainval2017.zip"
MEMBER = "annotations/instances_val2017.json"


def fetch_coco_set(
    database: Database,
    *,
    name: str = "coco",
    per_category: int = 8,
    seed: int = 0,
    base_url: str | None = None,
    progress: Progress = no_progress,
) -> ImportReport:
    """What is downloaded stays in the cache, so a second call goes on where the first stopped."""
    base_url = (base_url or COCO_URL).rstrip("/")
    cache = database.settings.cache_folder / f"coco-{_digest(base_url)}"
    annotations = cache / Path(MEMBER).name
    # Ranges count bytes of the file as it is stored.
    headers = {"Accept-Encoding": "identity"}
    with (
        new_set(database, name) as draft,
        httpx.Client(timeout=30, follow_redirects=True, headers=headers) as client,
    ):
        if not annotations.exists():
            downloading = partial(progress, "Downloading annotations")
            fetch_zip_member(client, f"{base_url}/{ARCHIVE}", MEMBER, annotations, downloading)
        found = read_annotation_file(annotations, progress)
        return add_targets(
            draft,
            found,
            found.photographs,
            partial(_fetch_picture, client, base_url, cache),
            source=f"MS-COCO val2017, from {httpx.URL(base_url).host}",
            per_category=per_category,
            seed=seed,
            drawn_on=None,
            progress=progress,
        )


def _fetch_picture(
    client: httpx.Client, base_url: str, cache: Path, photograph: Photograph
) -> Path:
    path = cache / "pictures" / _digest(photograph.file_name)
    if not path.exists():
        url = f"{base_url}/val2017/{quote(photograph.file_name, safe='')}"
        response = request(client, "GET", url)
        if not response.is_success:
            raise UnusableError("picture is not on the server")
        if response.headers.get("content-type", "").startswith("text/html"):
            raise DownloadError(url, "a web page came instead, perhaps a network's login")
        with atomic_write(path) as unfinished:
            unfinished.write_bytes(response.content)
    return path


def _digest(text: str) -> str:
    """A hash, so that text from a server cannot choose the path."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]
