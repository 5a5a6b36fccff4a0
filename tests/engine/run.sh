#!/usr/bin/env bash
# Runs these tests where they can reach nothing but loopback, and where nothing that they start outlives them.
#
# Usage: tests/engine/run.sh [PYTEST-ARGUMENT...], such as `-k test_diff`
#   PCS_LIFECYCLE  the built pcs-lifecycle; target/debug/pcs-lifecycle
#   LAMBDA_BINARY  the built pcs-lifecycle-macro; target/debug/pcs-lifecycle-macro
# The status is 77 if this system cannot make the namespaces.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
built=${CARGO_TARGET_DIR:-$root/target}/debug

confine=(unshare --net --pid --mount-proc --kill-child)
# Only root may make those namespaces, and anyone is root in a user namespace of their own.
((EUID == 0)) || confine+=(--map-root-user)
if ! "${confine[@]}" true; then
  echo "run.sh: this system cannot run \`${confine[*]}\`" >&2
  exit 77
fi

# None of the caller's AWS settings go in.
exec env -i PATH="$root/.tools/bin:$PATH" PYTHONDONTWRITEBYTECODE=1 \
  PCS_LIFECYCLE="$(realpath "${PCS_LIFECYCLE:-$built/pcs-lifecycle}")" \
  LAMBDA_BINARY="$(realpath "${LAMBDA_BINARY:-$built/pcs-lifecycle-macro}")" \
  "${confine[@]}" python-engine -m pytest "$root/tests/engine" "$@"
