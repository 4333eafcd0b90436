FROM python:3.11-slim

ENV PIP_NO_CACHE_DIR=1 \
    PIP_DISABLE_PIP_VERSION_CHECK=1 \
    NUMBA_CACHE_DIR=/home/semifit/numba \
    SEMIFIT_DATABASE_URL=sqlite:////home/semifit/data/semifit.db \
    SEMIFIT_HOST=0.0.0.0
RUN useradd --create-home --uid 10001 semifit

# Dependencies first, so that a change to the code does not install them again.
WORKDIR /source
COPY requirements.lock ./
RUN pip install --no-deps --requirement requirements.lock
COPY pyproject.toml README.md ./
COPY alembic alembic
COPY app app
RUN pip install --no-deps .

USER 10001
WORKDIR /home/semifit
# Importing the solvers compiles them, which would otherwise delay every container's start.
RUN mkdir data && python -c "import app.jobs.child"
VOLUME /home/semifit/data

EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/ready')"]
ENTRYPOINT ["semifit"]
CMD ["serve"]
