# Citewell on one machine. docs/operations.md says what to put in .env first.
name: citewell

x-citewell: &citewell
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    SITE_URL: ${SITE_URL:?set it in .env, such as https://citewell.example.com}
    SECRET_KEY: ${SECRET_KEY:?set it in .env, to the output of openssl rand -hex 32}
    DATABASE_URL: postgres://citewell:${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 16}@postgres/citewell
    REDIS_URL: redis://redis:6379/0
    BACKGROUND: celery
    CITEWELL_HOME: /data
    # web publishes no port, so only these containers reach it, and Caddy writes the header itself.
    FORWARDED_ALLOW_IPS: "*"
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}
  logging: &rotated
    driver: local

services:
  migrate:
    <<: *citewell
    command: citewell migrate
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *citewell
    command: citewell serve --host 0.0.0.0 --workers ${WEB_WORKERS:-2}
    # Running replies get 30 s, and saving those that need longer takes a few more.
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *citewell
    command: celery -q -A config worker --concurrency 2 --without-gossip --without-mingle --loglevel INFO
    stop_grace_period: 45s
    healthcheck:
      test: [CMD-SHELL, "celery -A config inspect ping --timeout 10 -d celery@$$(hostname)"]
      interval: 60s
      timeout: 30s
      start_period: 30s

  beat:
    <<: *citewell
    command: celery -q -A config beat --schedule /data/schedule --loglevel INFO

  postgres:
    image: postgres:15-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: citewell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    shm_size: 256m
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, because the server that first sets the database up listens only on its socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, citewell]
      interval: 5s
      start_period: 60s
    logging: *rotated

  redis:
    image: redis:7-bookworm
    restart: unless-stopped
    # Nothing in it has to outlive a restart.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    logging: *rotated

  caddy:
    image: caddy:2
    command: [sh, /etc/caddy/caddy.sh, run]
    restart: unless-stopped
    environment:
      SITE_URL: ${SITE_URL}
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes:
      - ./deploy:/etc/caddy:ro
      - certificates:/data
    depends_on:
      web: {condition: service_healthy}
    stop_grace_period: 45s
    logging: *rotated

volumes:
  postgres:
  certificates:
