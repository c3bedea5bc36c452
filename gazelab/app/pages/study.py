"""The Study page."""

from flask import Blueprint

from gazelab.app.shell import render_page

blueprint = Blueprint("study", __name__)


@blueprint.get("/")
def page() -> str:
    return render_page("study.html")
