#!/bin/sh
# Runs Caddy on the Caddyfile beside this script: `sh deploy/caddy.sh run`.
set -eu

: "${SITE_URL:?set it, such as https://citewell.example.com}"
# Citewell ignores a final slash. Caddy would take it for a path, and proxy only "/".
while [ "$SITE_URL" != "${SITE_URL%/}" ]; do
	SITE_URL=${SITE_URL%/}
done
export SITE_URL

exec caddy "$@" --config "$(dirname "$0")/Caddyfile"
