"""The scores of one run or of several, and three ways to show them."""

from antiphon.benchmarks.report.content import Judged, Report, Section, as_json
from antiphon.benchmarks.report.of_every_run import section_of
from antiphon.benchmarks.report.page import as_html
from antiphon.benchmarks.report.terminal import as_text

__all__ = ["Judged", "Report", "Section", "as_html", "as_json", "as_text", "section_of"]
