"""Errors that say where, what was found and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches

from nodehone.core.escapes import printable


class InputError(ValueError):
    """Something that the user supplied cannot be used."""

    def __str__(self) -> str:
        return printable(super().__str__())  # it may quote a user's file


class ConfigError(InputError):
    """The config asks for something unknown or impossible."""


class DownloadError(InputError):
    """A data file could not be fetched, or is not the expected file."""


class ArtifactError(InputError):
    """A stored file is damaged, or was written by a newer nodehone."""


class InapplicableError(InputError):
    """A method cannot work on these inputs. A study records it as skipped, with this reason."""


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [f'"{name}"' for name in names]
    return ", ".join(quoted[:most]) + (", ..." if len(quoted) > most else "")


def suggestion(found: object, known: Iterable[str]) -> str:
    """The tail of a message about an unknown name: the nearest choice, then all of them."""
    choices = sorted(known)
    if not choices:
        return "there is nothing to choose here; remove it."
    nearest = get_close_matches(str(found).lower(), choices, n=1, cutoff=0.4)
    guess = f'did you mean "{nearest[0]}"?' if nearest else "choose another."
    return f"{guess} Known: {', '.join(choices)}."


def unknown_choice(where: str, found: object, known: Iterable[str]) -> InputError:
    """The error for a value that is not among the known ones."""
    return InputError(f'{where} is "{found}"; {suggestion(found, known)}')
