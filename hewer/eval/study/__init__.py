"""Matched, paired experiments: `compare(load_study("ladder"), folder)`."""

from hewer.eval.study.design import Study, load_study
from hewer.eval.study.running import compare

__all__ = ["Study", "compare", "load_study"]
