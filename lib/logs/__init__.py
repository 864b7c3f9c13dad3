"""Identify a real mechanism from its log files: `print(fit_logs("run.csv"))`."""

from lib.logs.columns import Columns
from lib.logs.fitting import fit_logs
from lib.logs.reading import Log, read_log
from lib.logs.result import LogFit

__all__ = ["Columns", "Log", "LogFit", "fit_logs", "read_log"]
