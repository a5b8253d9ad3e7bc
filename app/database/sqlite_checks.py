"""Refuses a machine on which SQLite would fail halfway, or could damage the database."""

import sqlite3
from pathlib import PurePath

import psutil

from flaplab.errors import InputError

OLDEST_SQLITE = (3, 35)  # the first with RETURNING
NETWORK_FILE_SYSTEMS = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "webdav"),
    *("lustre", "gpfs", "beegfs", "ceph", "fuse.glusterfs", "fuse.sshfs"),
}


def check_sqlite(home: PurePath) -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise InputError(
            f"This Python has SQLite {sqlite3.sqlite_version}, and Flaplab needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or newer. Use a Python from python.org or "
            "conda-forge, or set FLAPLAB_DATABASE_URL to a Postgres database."
        )
    # The write-ahead log needs shared memory. Without it, every export would hold up saves.
    if is_on_network(home):
        raise InputError(
            f"{home} is on a network drive, where SQLite can lose data. Set FLAPLAB_HOME to a "
            "folder on this machine's own disk, and move there whatever the old one holds. Or "
            "set FLAPLAB_DATABASE_URL to a Postgres database."
        )


def is_on_network(folder: PurePath) -> bool:
    """`folder` is resolved, which on Windows turns a mapped drive into its share's name."""
    if folder.drive:
        return not folder.drive.endswith(":")
    # Of two mounts at one place, such as autofs and the share that it mounted, the later counts.
    kinds = {each.mountpoint: each.fstype for each in psutil.disk_partitions(all=True)}
    nearest = (kinds[str(each)] for each in (folder, *folder.parents) if str(each) in kinds)
    return next(nearest, None) in NETWORK_FILE_SYSTEMS
