# One image for the web server, the workers and beat. Build it from the project's root.
FROM python:3.15-slim

WORKDIR /source
COPY . .
RUN pip install --no-cache-dir -c constraints.txt . \
    && useradd --create-home --uid 1000 upsolve \
    && install -d -o upsolve /data \
    && install -m 755 docker/start /usr/local/bin/start

USER upsolve
WORKDIR /data
ENV UPSOLVE_HOME=/data HF_HOME=/data/encoders PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["start"]
CMD ["web"]
