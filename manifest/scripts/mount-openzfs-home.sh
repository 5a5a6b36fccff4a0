#!/usr/bin/env bash
# Mounts the root volume of an FSx for OpenZFS filesystem on /home. Safe to run on every boot.
# The first time, whatever the local /home has and the shared one lacks is copied across.
#
# Usage: mount-openzfs-home.sh FILESYSTEM_ID
# BOOT_SCRIPT_ROOT, for tests, is put before every system path.
set -euo pipefail
shopt -s dotglob nullglob

readonly TAG=mount-openzfs-home
readonly ROOT="${BOOT_SCRIPT_ROOT:-}"
readonly FSTAB="$ROOT/etc/fstab"
readonly MOUNT_POINT=/home
readonly TARGET="$ROOT$MOUNT_POINT"
readonly OPTIONS=nfsvers=4.1,hard,timeo=600,noatime,nconnect=16,rsize=1048576,wsize=1048576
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

is_mounted() { [[ $(mounted) == nfs*" $share" ]]; }

# An earlier fstab line may have mounted the previous filesystem during this boot.
release_other_share() {
  if is_mounted || [[ $(mounted) != nfs* ]]; then return 0; fi
  log "unmounting $(mounted)"
  timeout --kill-after=5 60 umount "$TARGET"
}

mount_share() {
  # systemd works through fstab at the same time, and may have got there first.
  if is_mounted; then return 0; fi
  timeout --kill-after=5 60 mount -t nfs -o "$OPTIONS" "$share" "$TARGET" || return
  is_mounted || { echo "mount reported success, but $MOUNT_POINT is not mounted" >&2; return 1; }
}

exists() { [[ -e $1 || -L $1 ]]; }
is_folder() { [[ -d $1 && ! -L $1 ]]; }

# Nodes boot together: copying aside and renaming means that none sees, or keeps, half a copy.
add_to_share() {
  local from=$1 to=$2 staging
  staging=$(mktemp -d "$TARGET/.$TAG.XXXXXX") || return
  temporary+=("$staging")
  cp -aT "$from" "$staging/entry" || return
  # Some versions of mv fail when another node has just made the destination.
  mv -nT "$staging/entry" "$to" || exists "$to"
}

# cp and rsync would give folders that are already shared the local owner and mode.
copy_missing() {
  local from=$1 to=$2 entry destination
  for entry in "$from"/*; do
    destination=$to/${entry##*/}
    if ! exists "$destination"; then
      add_to_share "$entry" "$destination" ||
        fail "could not copy to $destination; check for free space, and that the export has no_root_squash"
    elif is_folder "$entry" && is_folder "$destination"; then
      copy_missing "$entry" "$destination"
    fi
  done
}

FILESYSTEM_ID="${1:?usage: mount-openzfs-home.sh FILESYSTEM_ID}"
require FILESYSTEM_ID "$FILESYSTEM_ID" 'fs-[0-9a-f]{8,17}' fs-0123456789abcdef0

work=$(mktemp -d)
temporary+=("$work")

retry "read the Region from the instance metadata service" \
  "check that the launch template leaves HttpEndpoint enabled" read_region
retry "resolve $FILESYSTEM_ID in $region" \
  "check the id, and that the filesystem is in this VPC" find_host
share=$host:/fsx
fstab_line="$share $MOUNT_POINT nfs $OPTIONS,_netdev,nofail 0 0"

mkdir -p "$TARGET"
retry "unmount the previous $MOUNT_POINT" "stop what is using it, or replace the node" release_other_share

# The fstab line is written last, so finding it means that the copy was completed on an earlier boot.
if ! is_mounted && ! grep -qxF "$fstab_line" "$FSTAB"; then
  cp -aT --one-file-system "$TARGET" "$work/local"
fi

retry "mount $share on $MOUNT_POINT" \
  "check that nfs-common is installed and the filesystem's security group admits this node" mount_share
copy_missing "$work/local" "$TARGET"
write_fstab "$fstab_line"
log "$share is mounted on $MOUNT_POINT"
