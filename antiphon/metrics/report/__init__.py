"""A conversation's figures, and three ways to show them."""

from antiphon.metrics.report.figures import Report, as_json, measure
from antiphon.metrics.report.page import as_html
from antiphon.metrics.report.terminal import as_text

__all__ = ["Report", "as_html", "as_json", "as_text", "measure"]
