#!/usr/bin/env bash
# Mounts an FSx for Lustre filesystem, by default on /fsx. Safe to run on every boot.
# The image must have a Lustre client for its kernel.
#
# Usage: mount-lustre-fsx.sh FILESYSTEM_ID MOUNT_NAME [MOUNT_POINT]
# BOOT_SCRIPT_ROOT, for tests, is put before every system path.
set -euo pipefail

readonly TAG=mount-lustre-fsx
readonly ROOT="${BOOT_SCRIPT_ROOT:-}"
readonly FSTAB="$ROOT/etc/fstab"
readonly OPTIONS=noatime,flock
readonly ATTEMPTS=6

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

metadata() {
  local path=$1
  shift
  curl -fsS --noproxy '*' --connect-timeout 2 --max-time 5 "$@" "http://169.254.169.254/latest/$path"
}

read_region() {
  local token
  token=$(metadata api/token -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60') || return
  [[ -n $token ]] || { echo "the token is empty" >&2; return 1; }
  region=$(metadata meta-data/placement/region -H "X-aws-ec2-metadata-token: $token") || return
  [[ $region =~ ^[a-z]+(-[a-z]+)+-[0-9]+$ ]] || { echo "the answer is not a Region" >&2; return 1; }
  domain=$(metadata meta-data/services/domain -H "X-aws-ec2-metadata-token: $token") || return
  [[ $domain =~ ^[a-z0-9.-]+$ ]] || { echo "the answer is not a domain" >&2; return 1; }
}

# In China, FSx names are seen under both amazonaws.com and the partition's domain, so DNS decides.
find_host() {
  local suffix
  for suffix in amazonaws.com "$domain"; do
    host=$FILESYSTEM_ID.fsx.$region.$suffix
    if getent ahostsv4 "$host" >"$work/addresses"; then return 0; fi
  done
  echo "$host has no address" >&2
  return 1
}

# Prints the type and source of the topmost mount, or nothing.
mounted() {
  findmnt --noheadings --raw --output FSTYPE,SOURCE --mountpoint "$TARGET" | tail -n 1 || true
}

# Matching by mount point lets a new filesystem take the old one's line.
write_fstab() {
  local line=$1 draft
  draft=$(mktemp "$FSTAB.XXXXXX")
  temporary+=("$draft")
  awk -v point="$MOUNT_POINT" -v line="$line" '
    { field = $2; sub(/\/+$/, "", field) }
    $1 !~ /^#/ && field == point { if (!written++) print line; next }
    { print }
    END { if (!written) print line }
  ' "$FSTAB" >"$draft"
  if cmp -s "$draft" "$FSTAB"; then return 0; fi
  chmod --reference="$FSTAB" "$draft"
  sync "$draft"
  mv -f "$draft" "$FSTAB"
  systemctl daemon-reload || report "WARNING: systemd will not see the new fstab until the next boot"
}

# Mount names are not unique, and the mount table usually shows the server by address.
is_mounted() {
  local current address
  current=$(mounted)
  if [[ $current == "lustre $share" ]]; then return 0; fi
  while read -r address _; do
    if [[ $current == "lustre $address@tcp:/$MOUNT_NAME" ]]; then return 0; fi
  done <"$work/addresses"
  return 1
}

mount_share() {
  # systemd works through fstab at the same time: it may have mounted this filesystem or the previous one.
  if is_mounted; then return 0; fi
  if [[ $(mounted) == "lustre "* ]]; then
    log "unmounting $(mounted)"
    timeout --kill-after=5 60 umount "$TARGET" || return
  fi
  timeout --kill-after=5 60 mount -t lustre -o "$OPTIONS" "$share" "$TARGET" || return
  [[ $(mounted) == "lustre "*":/$MOUNT_NAME" ]] ||
    { echo "mount reported success, but $MOUNT_POINT is not mounted" >&2; return 1; }
}

# Only root can write to a new filesystem. The marker makes it no longer empty, so this happens once
# in its life and a mode that an administrator sets later stays.
open_if_new() {
  local first mode
  first=$(find "$TARGET" -mindepth 1 -maxdepth 1 -print -quit) || return
  mode=$(stat -c %a "$TARGET") || return
  if [[ -n $first || $mode != 755 ]]; then return 0; fi
  chmod 1777 "$TARGET" && touch "$TARGET/.pcs-initialized" && log "opened the new filesystem to all users"
}

FILESYSTEM_ID="${1:?usage: mount-lustre-fsx.sh FILESYSTEM_ID MOUNT_NAME [MOUNT_POINT]}"
MOUNT_NAME="${2:?usage: mount-lustre-fsx.sh FILESYSTEM_ID MOUNT_NAME [MOUNT_POINT]}"
MOUNT_POINT="${3:-/fsx}"
require FILESYSTEM_ID "$FILESYSTEM_ID" 'fs-[0-9a-f]{8,17}' fs-0123456789abcdef0
require MOUNT_NAME "$MOUNT_NAME" '[A-Za-z0-9_-]{1,8}' abcd1234
require MOUNT_POINT "$MOUNT_POINT" '(/[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*)+' /fsx
readonly TARGET="$ROOT$MOUNT_POINT"

case $(mounted) in
  '' | 'lustre '*) ;;
  *) fail "$MOUNT_POINT already holds $(mounted); choose another mount point" ;;
esac

work=$(mktemp -d)
temporary+=("$work")

retry "read the Region from the instance metadata service" \
  "check that the launch template leaves HttpEndpoint enabled" read_region
retry "resolve $FILESYSTEM_ID in $region" \
  "check the id, and that the filesystem is in this VPC" find_host
share=$host@tcp:/$MOUNT_NAME

umask 022
mkdir -p "$TARGET"
retry "mount $share on $MOUNT_POINT" \
  "check the mount name, the kernel's Lustre client, and that security groups allow TCP 988 and 1018-1023" \
  mount_share
write_fstab "$share $MOUNT_POINT lustre $OPTIONS,_netdev,nofail 0 0"
open_if_new || report "WARNING: could not open $MOUNT_POINT to users; set its mode by hand"
log "$share is mounted on $MOUNT_POINT"
