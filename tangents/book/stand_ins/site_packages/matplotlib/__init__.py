"""The book's stand-in for matplotlib. Only `pyplot` is here."""
