#!/bin/sh
# run.sh ASTRALIS CACHE SCENARIO COUNT CONCURRENCY BASE_URL
# CACHE is a folder that keeps the build from one run to the next.
printf '{"providers":{"stub":{"baseUrl":"%s","models":[{"id":"m","contextWindow":100000,"maxTokens":100}]}}}' "$6" >"$HOME/stub.json"
XDG_CACHE_HOME=$2 exec "$1" run "${0%/*}" --config "$HOME/stub.json" --runs-dir "$HOME/runs" --input "{\"count\":$4,\"concurrency\":$5}"
