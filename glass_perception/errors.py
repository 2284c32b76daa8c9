"""Errors that a user can act on."""


class GlassError(Exception):
    """Bad input or set-up. The message names the cause and, where there is one, the remedy."""


class CannotSeeError(GlassError):
    """The images are too poor to find glass in, so a result would pass for "no glass"."""


class NetworkError(GlassError):
    """The network gave no usable answer for a frame."""
