FROM python:3.11-slim

WORKDIR /source
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --system --home-dir /data auditplatform \
    && install --directory --owner auditplatform --mode 700 /data

USER auditplatform
WORKDIR /data
ENV AUDITPLATFORM_HOME=/data PYTHONUNBUFFERED=1
EXPOSE 8000
