"""An upload is kept as one file, with its parts end to end, so a folder of any size needs one descriptor."""

import io
from collections.abc import Iterator
from pathlib import Path

from django.core.files import File
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http import HttpRequest

CHUNK = 1024 * 1024
Index = list[tuple[str, int]]  # Each part's path and size, in order.


class BundleHandler(FileUploadHandler):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.bundle = TemporaryUploadedFile("bundle", "application/octet-stream", 0, None)
        self.index: Index = []

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.bundle.write(raw_data)

    def file_complete(self, file_size: int) -> UploadedFile:
        self.index.append((self.file_name or "", file_size))
        return UploadedFile(io.BytesIO(), self.file_name, size=file_size)

    def upload_complete(self) -> None:
        self.bundle.size = self.bundle.tell()
        self.bundle.seek(0)


def unbundle(bundle: File, index: Index, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each part's path, and where it now is. The path comes from a browser, so it never names a real file."""
    with bundle.open("rb") as stream:
        for number, (path, size) in enumerate(index):
            location = folder / str(number)
            with location.open("wb") as target:
                while size and (chunk := stream.read(min(size, CHUNK))):
                    size -= target.write(chunk)
            yield path, location
