# docker compose up                    the service, at http://localhost:8000
# docker compose up --scale worker=4   with four workers
name: semifit

x-database: &database
  SEMIFIT_DATABASE_URL: postgresql://semifit:${POSTGRES_PASSWORD:-semifit}@postgres/semifit

x-semifit: &semifit
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy

services:
  api:
    <<: *semifit
    command: [serve, --no-worker]
    environment:
      <<: *database
      SEMIFIT_API_KEYS: ${SEMIFIT_API_KEYS:-}
      SEMIFIT_PREDICT_KEYS: ${SEMIFIT_PREDICT_KEYS:-}
      # Only this machine reaches the published port, and only this network the name `api`.
      SEMIFIT_ALLOW_NO_KEYS: "true"
      SEMIFIT_ALLOWED_HOSTS: api
    ports:
      - 127.0.0.1:${SEMIFIT_PORT:-8000}:8000

  worker:
    <<: *semifit
    command: [worker]
    environment:
      <<: *database
      SEMIFIT_FIT_THREADS: ${SEMIFIT_FIT_THREADS:-}
    healthcheck:
      disable: true # it serves no HTTP

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: semifit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-semifit}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the temporary server that creates the database answers on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, semifit]
      interval: 2s
      retries: 30

volumes:
  database:
