"""Finding missing physics from torque residuals, with the Student kept apart from the Oracle."""
