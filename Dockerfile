FROM python:3.11-slim-trixie

RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data auditplatform \
    && install --directory --owner auditplatform --group auditplatform --mode 700 /data /backups \
    && install --directory /course

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source

USER auditplatform
WORKDIR /data
ENV AUDITPLATFORM_PRODUCTION=1 AUDITPLATFORM_HOME=/data PYTHONUNBUFFERED=1
EXPOSE 8000
