"""Only `transform` is here."""

from . import transform

__all__ = ["transform"]
