# Debian 13 has the client of PostgreSQL 17, the server in docker-compose.yml. Change the two together.
FROM python:3.11-slim-trixie

RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /data auditplatform \
    && install --directory --owner auditplatform --group auditplatform --mode 700 /data /backups \
    && install --directory /course

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source

USER auditplatform
WORKDIR /data
ENV AUDITPLATFORM_PRODUCTION=1 AUDITPLATFORM_HOME=/data PYTHONUNBUFFERED=1
EXPOSE 8000
