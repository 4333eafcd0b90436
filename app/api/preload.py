"""Imported only by the process that helpers are forked from, so that each starts at once."""

import signal

import app.api.routes.fit
import app.api.routes.models
import app.api.routes.rows
import app.api.routes.v2  # noqa: F401
from app.learn.compiled import load_compiled

# Ctrl-C reaches the whole process group, and the API first wants to finish its requests.
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
load_compiled()
