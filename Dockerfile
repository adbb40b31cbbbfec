FROM python:3.11-slim-bookworm

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
ENV PYTHONPATH=/app CITEWELL_HOME=/data
RUN useradd --uid 10001 --no-create-home --home-dir /data citewell \
    && install -d -o citewell -g citewell -m 700 /data
WORKDIR /app

# Apart from the source, so that a change to it reinstalls nothing.
COPY requirements.txt .
RUN pip install --no-deps -r requirements.txt
COPY . .
RUN python -m compileall -q . && ln -s /app/manage.py /usr/local/bin/citewell

USER 10001
EXPOSE 8000
CMD ["citewell", "serve", "--host", "0.0.0.0"]
