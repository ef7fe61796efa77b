#!/usr/bin/env bash
# What compose.yaml starts, without Docker and on loopback only. Ctrl-C stops all of it.
#
#   infra/start.sh [CONFIG.toml]
#
# With a config, its schedule runs too. Settings come from the environment: WORKERS (2),
# PREFECT_PORT (4200), DASK_PORT (8786), DEROMAN_SECRETS (see with-secrets.sh). deroman, dask and
# prefect must be on the PATH, as under `uv run infra/start.sh`.
set -euo pipefail

infra=$(cd "$(dirname "$0")" && pwd)
nodes=deroman.flows.services.nodes
prefect_port=${PREFECT_PORT:-4200}
dask_port=${DASK_PORT:-8786}
scheduler=tls://127.0.0.1:$dask_port
export PREFECT_API_URL=http://127.0.0.1:$prefect_port/api
export PREFECT_SERVER_CORS_ALLOWED_ORIGINS=http://127.0.0.1:$prefect_port
set -a
# shellcheck source=/dev/null
. "$infra/services.env"
set +a

pids=()
start() {
  "$infra/with-secrets.sh" "$@" &
  pids+=($!)
}
# Last first: each service says goodbye to those before it, and would keep trying if they were gone.
stop() {
  for ((i = ${#pids[@]} - 1; i >= 0; i--)); do
    kill "${pids[i]}" 2>/dev/null || true
    wait "${pids[i]}" || true
  done
}
check() {
  for pid in "${pids[@]}"; do
    kill -0 "$pid" 2>/dev/null || { echo "A service has ended; stopping the others." >&2; exit 1; }
  done
}
wait_for_port() {
  until (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; do
    check
    sleep 0.2
  done
}
trap stop EXIT
trap 'exit 130' INT TERM

start prefect server start --host 127.0.0.1 --port "$prefect_port"
start dask spec --spec "{\"cls\": \"$nodes.Scheduler\", \"opts\": {\"host\": \"$scheduler\"}}"
for number in $(seq "${WORKERS:-2}"); do
  start dask worker "$scheduler" --name "worker-$number" --host 127.0.0.1 --nthreads 1 \
    --memory-limit 0 --worker-class $nodes.Worker --no-dashboard
done
wait_for_port "$prefect_port"
wait_for_port "$dask_port"
if (($#)); then
  start deroman schedule --config "$1" --scheduler "$scheduler"
fi

echo "Prefect UI: ${PREFECT_API_URL%/api} (password in ${DEROMAN_SECRETS:-~/.deroman}/prefect-password)"
echo "Ready: PREFECT_API_URL=$PREFECT_API_URL $infra/with-secrets.sh deroman run FILE --scheduler $scheduler"
while sleep 1; do
  check
done
