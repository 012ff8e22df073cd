"""Fills in the HTML pages that are kept beside the code."""

from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def render(package: str, template: str, /, **values: Any) -> str:
    """A page, with every value escaped. It may extend `base.html` and import `parts.html`, which all reports share.

    Args:
        package: The package whose folder holds the template.
        template: The template's file name.
        **values: What the template names. One that is missing is an error.
    """
    loader = ChoiceLoader([PackageLoader(package, "."), PackageLoader("hewer.eval.reports", "pages")])
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    pages.filters["number"] = _number
    return pages.get_template(template).render(**values)
