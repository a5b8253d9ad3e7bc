"""Downloads that are tried again after a fault: whole small files, and one member of a zip."""

import time
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx
from fsspec.spec import AbstractBufferedFile

from flaplab.errors import InputError
from flaplab.files import atomic_write

BLOCK_BYTES = 1 << 20
RETRY_SECONDS = (0.5, 2, 5)


class DownloadError(InputError):
    def __init__(self, url: object, cause: object) -> None:
        super().__init__(
            f"Cannot download {url}: {cause}. Run the command again to go on from here."
        )


def request(client: httpx.Client, method: str, url: str, **options: Any) -> httpx.Response:
    """A successful response or a 404. Faults that may pass are tried again."""
    for pause in (0, *RETRY_SECONDS):
        time.sleep(pause)
        try:
            response = client.request(method, url, **options)
        except (httpx.UnsupportedProtocol, httpx.InvalidURL, httpx.TooManyRedirects) as error:
            raise InputError(f"{url} is not an address to download from: {error}") from error
        except httpx.RequestError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            continue
        if response.is_success or response.status_code == 404:
            return response
        cause = f"the server answered {response.status_code}"
        if not response.is_server_error and response.status_code != 429:
            break
    raise DownloadError(url, cause)


def fetch_zip_member(
    client: httpx.Client, url: str, member: str, path: Path, progress: Callable[[int, int], None]
) -> None:
    try:
        with (
            zipfile.ZipFile(_RemoteFile(client, url)) as archive,
            archive.open(member) as source,
            atomic_write(path) as partial,
            partial.open("wb") as file,
        ):
            while chunk := source.read(BLOCK_BYTES):
                file.write(chunk)
                progress(file.tell(), archive.getinfo(member).file_size)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise DownloadError(url, f"it is damaged, or lacks {member}") from error


class _RemoteFile(AbstractBufferedFile):
    """A file on a server, read by range requests. fsspec's own HTTP file would need aiohttp."""

    def __init__(self, client: httpx.Client, url: str) -> None:
        head = request(client, "HEAD", url)
        if not head.is_success or not head.headers.get("content-length", "").isdecimal():
            raise DownloadError(url, "the server does not have it")
        self._client, self._whole = client, b""
        super().__init__(
            None, url, block_size=BLOCK_BYTES, size=int(head.headers["content-length"])
        )

    def _fetch_range(self, start: int, end: int) -> bytes:
        if not self._whole:
            headers = {"Range": f"bytes={start}-{end - 1}"}
            response = request(self._client, "GET", self.path, headers=headers)
            if response.status_code == 206:
                return response.content
            self._whole = response.content  # a server may ignore the range, and send it all
        return self._whole[start:end]
