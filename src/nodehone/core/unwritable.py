"""A message in place of a traceback, where the fault lies with a folder or a disk."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from nodehone.core.errors import InputError

_REMEDIES = {
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "check its permissions"),
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "make room"),
}


@contextmanager
def refusing_unwritable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _REMEDIES:
            raise
        raise InputError(
            f"{error.filename or 'A file'} cannot be used ({error.strerror}); "
            f"{_REMEDIES[error.errno]}, or choose another folder."
        ) from error
