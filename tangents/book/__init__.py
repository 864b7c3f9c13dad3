"""From the lessons to static pages and notebooks."""
