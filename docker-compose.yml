# `docker compose up` trains the demo once, into a volume, and serves it on http://127.0.0.1:8000.
# Your own corpus:  DATA=./texts WORDVANE_CORPUS=/data/news.txt docker compose up
# Your own models:  DATA=./models WORDVANE_MODELS=/data/news,/data/wiki docker compose up
services:
  wordvane:
    build:
      context: .
      args:
        BASE: ${BASE:-python:3.11-slim-bookworm}
    image: wordvane
    environment:
      WORDVANE_CORPUS: ${WORDVANE_CORPUS:-}
      WORDVANE_MODELS: ${WORDVANE_MODELS:-}
      WORDVANE_API_KEY: ${WORDVANE_API_KEY:-}
      WORDVANE_WORKERS: ${WORDVANE_WORKERS:-1}
    ports:
      - ${BIND:-127.0.0.1}:${PORT:-8000}:8000
    volumes:
      - models:/models
      - ${DATA:-data}:/data:ro
    read_only: true
    tmpfs:
      - /tmp
    init: true
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    stop_grace_period: 30s

volumes:
  models:
  data: # empty; it stands in when DATA is not set
