"""Adds the place of an error to its message."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put ``place`` in front of the message of any input error raised inside."""
    try:
        yield
    except FileNotFoundError as error:
        raise FileNotFoundError(f"{place}: {error}") from error
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from error
