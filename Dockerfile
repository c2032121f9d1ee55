# Any Debian-like image with Python 3.11 or later and its venv module will do.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
RUN python3 -m venv /opt/wordvane
COPY requirements.lock /src/
RUN /opt/wordvane/bin/pip install --no-cache-dir --no-deps --requirement /src/requirements.lock
COPY pyproject.toml README.md LICENSE /src/
COPY wordvane /src/wordvane
COPY training /src/training
COPY app /src/app
RUN /opt/wordvane/bin/pip install --no-cache-dir --no-deps /src && /opt/wordvane/bin/pip check

FROM ${BASE}
RUN useradd --uid 10001 --no-create-home wordvane && install -d -o wordvane /models
COPY --from=build /opt/wordvane /opt/wordvane
# Only /models and /tmp are ever written, so the root can be read-only.
ENV PATH=/opt/wordvane/bin:$PATH \
    NUMBA_CACHE_DIR=/tmp/numba \
    WORDVANE_FOLDER=/models \
    WORDVANE_HOST=0.0.0.0 \
    WORDVANE_PORT=8000
USER 10001
WORKDIR /models
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=30m CMD ["python", "-S", "-c", "import http.client, os; \
    c = http.client.HTTPConnection('127.0.0.1', os.environ['WORDVANE_PORT'], timeout=5); \
    c.request('GET', '/readyz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["wordvane"]
CMD ["demo"]
