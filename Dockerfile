FROM python:3.11-slim-bookworm
WORKDIR /opt/pulmoscan
COPY requirements.txt ./
COPY bin/setup bin/
RUN PIP_NO_CACHE_DIR=1 bin/setup && rm -rf /var/lib/apt/lists/*
COPY . .
RUN useradd --system --create-home --home-dir /data pulmoscan
USER pulmoscan
ENV PULMOSCAN_HOME=/data PATH=/opt/pulmoscan/.venv/bin:$PATH PYTHONUNBUFFERED=1
VOLUME /data
ENTRYPOINT ["python", "manage.py"]
# The container's own network. Publish the port on loopback, or put a proxy before it.
CMD ["serve", "--host", "0.0.0.0", "--allow-plain-http"]
