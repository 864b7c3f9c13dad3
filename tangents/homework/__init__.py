"""Homework: a notebook for each student, their marks, and the way back into an LMS."""
