"""Files packed in each container."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import zstandard

COMPRESSORS = {
    "gz": lambda content: gzip.compress(content, mtime=0),
    "zst": lambda content: zstandard.ZstdCompressor(write_checksum=True).compress(content),
    "bz2": bz2.compress,
    "xz": lzma.compress,
}


def tar(members: dict[str, bytes], *special: tarfile.TarInfo) -> bytes:
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for member in special:
            archive.addfile(member)
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zipped(members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


ARCHIVERS = {
    "zip": zipped,
    "tar": tar,
    "tgz": lambda members: COMPRESSORS["gz"](tar(members)),
    "tar.gz": lambda members: COMPRESSORS["gz"](tar(members)),
    "tar.zst": lambda members: COMPRESSORS["zst"](tar(members)),
}


def packed(ending: str, name: str, content: bytes) -> bytes:
    return COMPRESSORS[ending](content) if ending in COMPRESSORS else ARCHIVERS[ending]({name: content})
