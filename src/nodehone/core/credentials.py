"""Keeping the login and the query of a URL out of files, logs and messages."""

import os
import re

_VARIABLE = "NODEHONE_URL_WITH_CREDENTIALS"
# `Path` leaves one slash of a scheme's two. A password may hold a raw space, slash or @.
_LOGIN = re.compile(r"(\w:/+)(?:[^/\s:]*:\S*/)?[^/\n]*@")
# urllib3 quotes a URL from its path on.
_QUERY = re.compile(r"((?:\w:|url: )/[^\s?]*\?)(\S*[^\s:.,'\")\]])")
# A public link to Google Drive has these two, and is needed to save the file by hand.
_PRIVATE_PARAMETER = re.compile(r"(^|&)(?!id=|confirm=)[^&]+")


def redacted(text: str) -> str:
    """``text``, with ``REDACTED`` for the login and the query parameters of each URL in it."""
    text = _LOGIN.sub(r"\1REDACTED@", text)
    return _QUERY.sub(lambda url: url[1] + _PRIVATE_PARAMETER.sub(r"\1REDACTED", url[2]), text)


def withhold(url: str) -> str:
    """Redact ``url`` so that :func:`restored` can undo it, here or in a child process.

    The environment carries it, because Snakemake logs and stores every job's command line.
    """
    if (public := redacted(url)) != url:
        os.environ[_VARIABLE] = url
    return public


def restored(url: str) -> str:
    whole = os.environ.get(_VARIABLE, url)
    return whole if redacted(whole) == url else url
