"""The error whose message is meant for the user as it stands."""


class RefusedError(Exception):
    """A file is whole, or a model sound, but it cannot be taken. The message says why."""
