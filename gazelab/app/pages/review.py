"""The Review page."""

from flask import Blueprint

from gazelab.app.shell import render_page

blueprint = Blueprint("review", __name__)


@blueprint.get("/review")
def page() -> str:
    return render_page("review.html")
