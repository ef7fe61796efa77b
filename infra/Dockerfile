# One image for every service, so that the client and the workers have the same packs.
# Build from the repository's root: docker build -f infra/Dockerfile .

FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/deroman UV_PYTHON_DOWNLOADS=never
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --extra s3 --no-install-project
COPY . .
RUN uv sync --frozen --no-dev --extra s3 --no-editable

FROM python:3.12-slim-bookworm
RUN useradd --create-home deroman && install -d -o deroman /store /home/deroman/.prefect \
    && install -d -o deroman -m 700 /home/deroman/.deroman
COPY infra/with-secrets.sh /usr/local/bin/
COPY --from=build /opt/deroman /opt/deroman
ENV PATH=/opt/deroman/bin:$PATH
USER deroman
WORKDIR /home/deroman
ENTRYPOINT ["with-secrets.sh"]
CMD ["deroman", "--help"]
