#!/bin/sh
# Run a command with the cluster's secrets: Prefect's password, and the key behind Dask's TLS.
#
#   infra/with-secrets.sh deroman run posts.jsonl --scheduler tls://127.0.0.1:8786
#
# They are made on first use, in DEROMAN_SECRETS (~/.deroman). Copy that folder to each host.
set -eu
folder=${DEROMAN_SECRETS:-$HOME/.deroman}

new_password() {
  random=$(openssl rand -hex 32)
  echo "deroman:$random"
}
new_key() {
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=deroman -days 3650 -keyout - 2>/dev/null
}
# Of several services that start at once, the first to link its file decides for all.
ensure() (
  [ ! -e "$folder/$1" ] || exit 0
  umask 077
  mkdir -p "$folder"
  new=$(mktemp "$folder/new.XXXXXX")
  trap 'rm "$new"' EXIT
  "$2" >"$new"
  ln "$new" "$folder/$1" 2>/dev/null || [ -e "$folder/$1" ]
)
command -v openssl >/dev/null || { echo "$0 needs openssl" >&2; exit 1; }
ensure prefect-password new_password
ensure dask.pem new_key

password=$(cat "$folder/prefect-password")
key=$(cd "$folder" && pwd)/dask.pem
export PREFECT_API_AUTH_STRING="$password" PREFECT_SERVER_API_AUTH_STRING="$password"
export DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION=True
for setting in CA_FILE CLIENT__CERT CLIENT__KEY SCHEDULER__CERT SCHEDULER__KEY WORKER__CERT WORKER__KEY; do
  export "DASK_DISTRIBUTED__COMM__TLS__$setting=$key"
done
exec "$@"
