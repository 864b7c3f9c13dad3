"""The `tangents` command: building the book, homework, and fitting a log. It imports `lib`, never the reverse."""
