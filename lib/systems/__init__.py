"""The machines that recur through the book, a module each. All parameters are illustrative."""
