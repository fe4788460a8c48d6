# A cluster on one machine. Copy example.env to .env and fill it in, then: docker compose up -d
name: simpoll

x-simpoll: &simpoll
  build: ..
  env_file: .env
  environment:
    SIMPOLL_DATABASE_URL: postgres://simpoll:${POSTGRES_PASSWORD:?set it in .env}@postgres/simpoll
    SIMPOLL_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis
    SIMPOLL_ADMIN_TOKEN: ${SIMPOLL_ADMIN_TOKEN:?set it in .env}
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  volumes: [/tmp] # Uploads can be larger than memory.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # It rotates, and every check writes two lines.

services:
  api:
    <<: *simpoll
    command: [serve, --role, api]
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *simpoll
    command: [serve, --role, worker]
    deploy: { replicas: 2 }

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: simpoll
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    shm_size: 256m
    restart: unless-stopped
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, simpoll]
      interval: 5s
      start_period: 1m

  # All that it holds is rebuilt from PostgreSQL, so it saves nothing.
  redis:
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    restart: unless-stopped
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  database:
