"""Homework: a notebook for each student, and their marks by way of nbgrader."""
