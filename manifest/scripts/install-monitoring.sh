#!/usr/bin/env bash
# Fetches a public GitHub repository at a tag, branch or commit, and runs its installer as
# `bash ENTRY_POINT REF REPOSITORY` from the top of the tree. The tree is removed afterwards.
#
# Usage: install-monitoring.sh REPOSITORY REF [ENTRY_POINT]
# BOOT_SCRIPT_ROOT, for tests, is put before every system path.
set -euo pipefail

readonly TAG=install-monitoring
readonly ROOT="${BOOT_SCRIPT_ROOT:-}"
readonly STATE="$ROOT/var/lib/pcs-lifecycle"
readonly STAMP="$STATE/monitoring-installed"
readonly ATTEMPTS=6
readonly INSTALL_SECONDS=1200

log() { printf '%s: %s\n' "$TAG" "$*"; }

# Syslog can be forwarded off the node; the action's own log dies with a terminated instance.
report() {
  log "$*" >&2
  logger -t "$TAG" -p user.err -- "$*" || true
}

fail() {
  reported=1
  report "ERROR: $*"
  exit 1
}

finish() {
  local status=$1 command=$2
  if ((status != 0 && !reported)); then report "ERROR: stopped with status $status at: $command"; fi
  rm -rf -- "${temporary[@]}"
}

reported=0
temporary=()
trap 'finish "$?" "$BASH_COMMAND"' EXIT
trap 'fail "stopped by a signal"' HUP INT TERM

# require NAME VALUE PATTERN EXAMPLE
require() {
  local LC_ALL=C whole="^($3)\$"
  [[ $2 =~ $whole ]] || fail "$1 '$2' does not match $3; give a value such as $4"
}

# retry GOAL REMEDY COMMAND...
# Errexit is off inside COMMAND, so each of its steps must pass on its own failure.
retry() {
  local goal=$1 remedy=$2 attempt cause
  shift 2
  for ((attempt = 1; attempt <= ATTEMPTS; attempt++)); do
    if "$@" 2>"$work/error"; then return 0; else cause="status $?"; fi
    if [[ -s $work/error ]]; then cause=$(tail -n 3 "$work/error" | tr '\n' ' '); fi
    log "attempt $attempt of $ATTEMPTS to $goal failed: $cause"
    if ((attempt < ATTEMPTS)); then sleep $((attempt * 5)); fi
  done
  fail "could not $goal in $ATTEMPTS attempts (${cause% }); $remedy"
}

# Unpacking is part of the attempt, as it is what shows a download to be damaged.
fetch_tree() {
  curl -fsSL --proto '=https' --connect-timeout 10 --max-time 120 -o "$work/tree.tar.gz" \
    "https://github.com/$REPOSITORY/archive/$REF.tar.gz" &&
    rm -rf "$work/tree" &&
    mkdir "$work/tree" &&
    tar -xzf "$work/tree.tar.gz" -C "$work/tree" --strip-components=1 --no-same-owner --no-same-permissions
}

# Not retried: nothing says that an installer can be run again over its own half-finished work.
run_installer() (
  # unattended-upgrades often holds the dpkg lock at first boot; this makes the installer's apt wait.
  echo 'DPkg::Lock::Timeout "300";' >"$work/apt.conf" &&
    cd "$work/tree" &&
    APT_CONFIG="$work/apt.conf" DEBIAN_FRONTEND=noninteractive \
      timeout --kill-after=30 "$INSTALL_SECONDS" bash "./$ENTRY_POINT" "$REF" "$REPOSITORY" </dev/null
)

REPOSITORY="${1:?usage: install-monitoring.sh REPOSITORY REF [ENTRY_POINT]}"
REF="${2:?usage: install-monitoring.sh REPOSITORY REF [ENTRY_POINT]}"
ENTRY_POINT="${3:-post-install.sh}"
# None admits "..", with which a ref could name another repository.
require REPOSITORY "$REPOSITORY" '[A-Za-z0-9][A-Za-z0-9-]*/[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*' owner/name
require REF "$REF" '[A-Za-z0-9][A-Za-z0-9_-]*([./][A-Za-z0-9_-]+)*' v1.2.0
require ENTRY_POINT "$ENTRY_POINT" '[A-Za-z0-9_-]+([./][A-Za-z0-9_-]+)*' setup/install.sh

wanted="$REPOSITORY $REF $ENTRY_POINT"
if [[ -f $STAMP && $(<"$STAMP") == "$wanted" ]]; then
  log "$REPOSITORY at $REF is already installed"
  exit 0
fi

work=$(mktemp -d)
temporary+=("$work")

retry "fetch $REPOSITORY at $REF" \
  "check that the repository is public, the ref exists and the node can reach GitHub" fetch_tree
[[ -f $work/tree/$ENTRY_POINT ]] ||
  fail "$REPOSITORY at $REF has no $ENTRY_POINT; name its installer in the third argument"

# From here the earlier installation may be partly overwritten.
rm -f "$STAMP"
status=0
run_installer || status=$?
case $status in
  0) ;;
  124) fail "$ENTRY_POINT did not finish in $INSTALL_SECONDS seconds; see its output in this action's log" ;;
  *) fail "$ENTRY_POINT ended with status $status; see its output in this action's log" ;;
esac

mkdir -p "$STATE"
echo "$wanted" >"$STAMP"
log "installed $REPOSITORY at $REF"
