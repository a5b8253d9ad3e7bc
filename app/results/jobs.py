"""The modules that the routes have a background process import and run."""

from typing import TYPE_CHECKING

from app.web.processes import RemoteModule

if TYPE_CHECKING:
    from app.results import analysis, live, reporting, stimulus
else:
    analysis = RemoteModule("app.results.analysis")
    live = RemoteModule("app.results.live")
    reporting = RemoteModule("app.results.reporting")
    stimulus = RemoteModule("app.results.stimulus")

__all__ = ["analysis", "live", "reporting", "stimulus"]
