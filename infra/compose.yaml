# docker compose -f infra/compose.yaml up --build
#
# Prefect's UI is published on loopback. Its password:
#   docker compose -f infra/compose.yaml exec prefect cat .deroman/prefect-password
name: deroman

x-service: &service
  build:
    context: ..
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  env_file: services.env
  volumes:
    - &secrets secrets:/home/deroman/.deroman

x-with-store: &with-store
  <<: *service
  env_file:
    - services.env
    # The sources' tokens, and S3's credentials if the store is there.
    - path: secrets.env
      required: false
  environment:
    PREFECT_API_URL: http://prefect:4200/api
  volumes:
    - *secrets
    - store:/store
    - ./config:/config:ro
  depends_on:
    prefect:
      condition: service_healthy
    scheduler:
      condition: service_started

services:
  prefect:
    <<: *service
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /tmp/prefect-ui
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
    ports:
      - 127.0.0.1:4200:4200
    volumes:
      - *secrets
      - prefect:/home/deroman/.prefect
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:4200/api/health")
      interval: 5s
      start_period: 60s

  scheduler:
    <<: *service
    command:
      - dask
      - spec
      - --spec
      - '{"cls": "deroman.flows.services.nodes.Scheduler", "opts": {"host": "tls://0.0.0.0:8786"}}'

  worker:
    <<: *with-store
    command: >-
      dask worker tls://scheduler:8786 --nthreads 1 --memory-limit 0 --no-dashboard
      --worker-class deroman.flows.services.nodes.Worker
    deploy:
      replicas: ${WORKERS:-2}

  schedule:
    <<: *with-store
    command: >-
      deroman schedule --config /config/pipeline.toml --store ${STORE:-/store}
      --scheduler tls://scheduler:8786

volumes:
  store:
  prefect:
  secrets:
