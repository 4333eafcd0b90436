"""The solver core: arrays in, arrays out. It knows nothing of HTTP, SQL or files."""

# A model unpacks only once the classes of its parts are known, and this imports them all.
from app.learn import fitting as fitting
