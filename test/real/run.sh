#!/usr/bin/env bash
# Runs the tests that use real models and programs, in a network namespace that has only loopback. Linux only.
set -euo pipefail
cd "$(dirname "$0")/../.."
export HAWSER_REAL_DIR=${HAWSER_REAL_DIR:-$HOME/.cache/hawser-real}
test/real/set-up.sh "$HAWSER_REAL_DIR"
exec unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh \
  node_modules/.bin/vitest run --config test/real/vitest.config.ts "$@"
