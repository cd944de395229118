# The processes of `auditplatform serve`, as containers, with their settings in .env. See docs/deployment.md.
name: auditplatform

x-settings: &settings
  SECRET_KEY: ${SECRET_KEY:?Put SECRET_KEY in .env. Make one with openssl rand -hex 32}
  PUBLIC_URL: ${PUBLIC_URL:?Put the address of the site in .env, such as PUBLIC_URL=https://audit.example.org}
  DATABASE_URL: ${DATABASE_URL:-postgresql://auditplatform:${POSTGRES_PASSWORD}@postgres/auditplatform}
  REDIS_URL: ${REDIS_URL:-redis://redis}
  SECRET_KEY_FALLBACKS: ${SECRET_KEY_FALLBACKS:-}
  ALLOWED_HOSTS: ${ALLOWED_HOSTS:-}
  TRUSTED_PROXIES: ${TRUSTED_PROXIES:-}
  EMAIL_URL: ${EMAIL_URL:-}
  EMAIL_FROM: ${EMAIL_FROM:-}
  S3_BUCKET: ${S3_BUCKET:-}
  S3_ENDPOINT_URL: ${S3_ENDPOINT_URL:-}
  S3_REGION: ${S3_REGION:-}
  S3_ACCESS_KEY_ID: ${S3_ACCESS_KEY_ID:-}
  S3_SECRET_ACCESS_KEY: ${S3_SECRET_ACCESS_KEY:-}
  IDLE_SIGN_OUT_MINUTES: ${IDLE_SIGN_OUT_MINUTES:-}
  OIDC_ISSUER: ${OIDC_ISSUER:-}
  OIDC_CLIENT_ID: ${OIDC_CLIENT_ID:-}
  OIDC_CLIENT_SECRET: ${OIDC_CLIENT_SECRET:-}
  OIDC_NAME: ${OIDC_NAME:-}
  METRICS_TOKEN: ${METRICS_TOKEN:-}
  LOG_LEVEL: ${LOG_LEVEL:-}
  AUDITPLATFORM_TRAINER_CALLS_A_MINUTE: ${AUDITPLATFORM_TRAINER_CALLS_A_MINUTE:-}
  AUDITPLATFORM_RESEARCHER_CALLS_A_MINUTE: ${AUDITPLATFORM_RESEARCHER_CALLS_A_MINUTE:-}
  AUDITPLATFORM_SWEEP_SECONDS: ${AUDITPLATFORM_SWEEP_SECONDS:-}
  AUDITPLATFORM_COURSE_FOLDER: /course
  AUDITPLATFORM_ALIVE_FILE: /tmp/alive

x-site: &site
  build: .
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  environment: *settings
  volumes:
    - uploads:/data
    - backups:/backups
    # In .env this is the absolute path of the lab's own course. Without it, an empty volume stands in.
    - ${AUDITPLATFORM_COURSE_FOLDER:-course}:/course:ro

x-background: &background
  <<: *site
  healthcheck:
    test: [CMD-SHELL, find /tmp/alive -mmin -2 | grep -q .]
    interval: 15s
    start_period: 1m
  depends_on:
    web: {condition: service_healthy} # By then the database is migrated.

services:
  web:
    <<: *site
    command:
      - sh
      - -c
      - >-
        auditplatform migrate --no-input && exec
        gunicorn auditplatform.wsgi --preload --workers 2 --threads 8 --no-control-socket --log-level warning
        --config python:auditplatform.web_workers --bind 0.0.0.0:8000
    ports:
      - 127.0.0.1:${PORT:-8000}:8000 # Only the proxy that ends HTTPS should reach it.
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 10m
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  worker:
    <<: *background
    command: >-
      celery --quiet --app auditplatform.celery worker --queues dispatch --hostname dispatch@%h --concurrency 2
      --max-memory-per-child 300000 --without-gossip --without-mingle --without-heartbeat

  worker-imports:
    <<: *background
    command: >-
      celery --quiet --app auditplatform.celery worker --queues imports --hostname imports@%h --concurrency 2
      --max-memory-per-child 300000 --without-gossip --without-mingle --without-heartbeat

  worker-upkeep:
    <<: *background
    command: >-
      celery --quiet --app auditplatform.celery worker --queues upkeep --hostname upkeep@%h --concurrency 2
      --max-memory-per-child 300000 --without-gossip --without-mingle --without-heartbeat

  beat:
    <<: *background
    command: celery --quiet --app auditplatform.celery beat --scheduler celery.beat:Scheduler

  postgres:
    image: postgres:17
    restart: unless-stopped
    # By default its log quotes failing statements and rows, which hold transcripts.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    shm_size: 256mb # Parallel queries outgrow a container's 64 MB.
    environment:
      POSTGRES_USER: auditplatform
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env. Make one with openssl rand -hex 16}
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
    # Nothing is saved: the sweep rebuilds the queues from PostgreSQL.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  backups:
  course:
  postgres:
  uploads:
