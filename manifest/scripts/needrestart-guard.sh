#!/usr/bin/env bash
# Keeps needrestart from restarting slurmd, under running jobs, after a library upgrade.
#
# Usage: needrestart-guard.sh
# BOOT_SCRIPT_ROOT, for tests, is put before every system path.
set -euo pipefail

readonly TAG=needrestart-guard
readonly ROOT="${BOOT_SCRIPT_ROOT:-}"
readonly FOLDER="$ROOT/etc/needrestart/conf.d"
# Files are read in name order; coming last survives one that assigns the whole table.
readonly DROP_IN="$FOLDER/zz-pcs-slurmd.conf"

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

# Written even where needrestart is absent, so that installing it later is safe too.
umask 022
mkdir -p "$FOLDER"

# needrestart dies on a half-written file, so the draft has a name that it does not read.
draft=$(mktemp "$FOLDER/.draft.XXXXXX")
temporary+=("$draft")
cat >"$draft" <<'PERL'
# Written by needrestart-guard. Sets one key: assigning the table would drop the shipped ones.
$nrconf{override_rc}{qr(^slurmd\b)} = 0;
PERL
chmod 644 "$draft"
mv -fT "$draft" "$DROP_IN"
log "upgrades will not restart slurmd ($DROP_IN)"
