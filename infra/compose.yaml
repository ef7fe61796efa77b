# docker compose -f infra/compose.yaml up --build
#
# Neither Prefect nor Dask asks for a password, so their ports are published on loopback only.
name: deroman

x-service: &service
  build:
    context: ..
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  env_file: services.env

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
    command: dask scheduler --port 8786 --dashboard-address :8787
    ports:
      - 127.0.0.1:8787:8787

  worker:
    <<: *with-store
    command: dask worker tcp://scheduler:8786 --nthreads 1 --memory-limit 0 --no-dashboard
    deploy:
      replicas: ${WORKERS:-2}

  schedule:
    <<: *with-store
    command: >-
      deroman schedule --config /config/pipeline.toml --store ${STORE:-/store}
      --scheduler tcp://scheduler:8786

volumes:
  store:
  prefect:
