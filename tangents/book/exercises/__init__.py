"""Exercises that a reader works in the page: their markup, their scripts, and the Python that judges them."""
