# The five processes of `auditplatform serve`, as containers. See docs/running.md.
name: auditplatform

x-site: &site
  build: .
  restart: unless-stopped
  environment:
    SECRET_KEY: ${SECRET_KEY:?Put a long random SECRET_KEY in .env}
    DATABASE_URL: postgresql://auditplatform:${POSTGRES_PASSWORD:?Put a random POSTGRES_PASSWORD in .env}@postgres/auditplatform
    REDIS_URL: redis://redis
    ALLOWED_HOSTS: localhost,127.0.0.1,${ALLOWED_HOSTS:-localhost}
    EMAIL_URL: ${EMAIL_URL:-}
    EMAIL_FROM: ${EMAIL_FROM:-}
    PUBLIC_URL: ${PUBLIC_URL:-}
  volumes:
    - uploads:/data

services:
  web:
    <<: *site
    command:
      - sh
      - -c
      - >-
        auditplatform migrate --no-input && exec
        gunicorn auditplatform.wsgi --preload --workers 2 --threads 8 --no-control-socket --log-level warning
        --bind 0.0.0.0:8000
    ports:
      - 127.0.0.1:${PORT:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 2m
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker:
    <<: *site
    command: >-
      celery --quiet --app auditplatform.celery worker --concurrency 4 --max-memory-per-child 300000
      --without-gossip --without-mingle --without-heartbeat
    depends_on: &migrated
      web: {condition: service_healthy}

  beat:
    <<: *site
    command: celery --quiet --app auditplatform.celery beat --scheduler celery.beat:Scheduler
    depends_on: *migrated

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: auditplatform
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a random POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it first sets itself up, the image runs a server that has a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, auditplatform]
      interval: 5s
      start_period: 1m

  redis:
    image: redis:7
    restart: unless-stopped
    # Nothing is saved: the sweep rebuilds the queue from PostgreSQL.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  postgres:
  uploads:
