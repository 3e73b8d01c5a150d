# docs/operating.md explains the settings, which go in a file named .env beside this one.
name: upsolve

x-upsolve: &upsolve
  image: upsolve
  pull_policy: never
  restart: unless-stopped
  init: true
  env_file: [{ path: .env, required: false }]
  environment:
    DATABASE_URL: postgresql://upsolve:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in docker/.env}@postgres/upsolve
    CELERY_BROKER_URL: redis://redis
  volumes: [data:/data]
  depends_on:
    web: { condition: service_healthy }

x-health: &health
  interval: 30s
  timeout: 25s
  start_period: 60s

services:
  web:
    <<: *upsolve
    build: { context: .., dockerfile: docker/Dockerfile }
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]

  short:
    <<: *upsolve
    command: [short]
    healthcheck: { <<: *health, test: [CMD, start, ping, short] }

  cpu:
    <<: *upsolve
    command: [cpu]
    healthcheck: { <<: *health, test: [CMD, start, ping, cpu] }

  gpu:
    <<: *upsolve
    profiles: [gpu]
    command: [gpu]
    healthcheck: { <<: *health, test: [CMD, start, ping, gpu] }
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  beat:
    <<: *upsolve
    command: [beat]
    # Beat saves its schedule every three minutes.
    healthcheck: { <<: *health, test: [CMD-SHELL, "find /data -maxdepth 1 -name 'beat*' -mmin -10 | grep -q ."] }

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: upsolve
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, upsolve], interval: 5s }

  redis:
    image: redis:7
    restart: unless-stopped
    # The job table is the truth, so there is nothing here to keep.
    command: [redis-server, --save, ""]
    healthcheck: { test: [CMD, redis-cli, ping], interval: 5s }

volumes:
  data:
  postgres:
