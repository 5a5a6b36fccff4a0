#!/usr/bin/env bash
# Plays each command that would reach the network or the system, by the name it is called with.
# Files in $STAND_IN_STATE say how to behave and record what was asked.
set -euo pipefail

state=$STAND_IN_STATE
name=${0##*/}
last=${*: -1}
echo "$name $*" >>"$state/calls"

setting() { if [[ -f $state/$1 ]]; then cat "$state/$1"; else echo "$2"; fi; }

# True as many times as the file of that name says.
fault() {
  local left
  left=$(setting "$1" 0)
  ((left > 0)) && echo $((left - 1)) >"$state/$1"
}

refuse() {
  echo "$name: $2" >&2
  exit "$1"
}

# Each filesystem id has an address of its own.
address_of() { echo "10.0.0.$((16#${1:3:2}))"; }

play_metadata() {
  if [[ $last == */api/token ]]; then
    [[ $* == *'-X PUT'* && $* == *'X-aws-ec2-metadata-token-ttl-seconds: '* ]] || refuse 22 "error 400"
    if fault token-fails; then refuse 28 "timed out"; fi
    setting token secret-token
    return
  fi
  [[ $* == *'X-aws-ec2-metadata-token: secret-token'* ]] || refuse 22 "error 401"
  if fault metadata-fails; then refuse 22 "error 500"; fi
  case $last in
    */meta-data/placement/region) setting region us-east-2 ;;
    */meta-data/services/domain) setting domain amazonaws.com ;;
    *) refuse 22 "error 404" ;;
  esac
}

play_download() {
  if fault download-fails; then refuse 22 "error 503"; fi
  while [[ $1 != -o ]]; do shift; done
  if fault download-is-damaged; then echo damaged >"$2"; else tar -czf "$2" -C "$state" repository; fi
}

# A mount swaps the folder for shares/FILESYSTEM_ID, and an unmount swaps it back.
play_mount() {
  local type=$2 source=${*: -2:1}
  local id=${source%%.*}
  [[ $last == "$BOOT_SCRIPT_ROOT"/* ]] || refuse 1 "outside the test's root"
  if fault mount-fails; then refuse 32 "Connection timed out"; fi
  if fault mount-lies; then return; fi
  [[ -d $state/shares/$id ]] || refuse 32 "no such filesystem"
  mv -T "$last" "$state/covered"
  mv -T "$state/shares/$id" "$last"
  if [[ $type == nfs ]]; then type=nfs4; else source=$(address_of "$id")@${source#*@}; fi
  echo "$last" >"$state/mount-point"
  echo "$id" >"$state/mount-id"
  echo "$type $source" >"$state/mounted"
}

play_umount() {
  [[ $last == "$(setting mount-point '')" ]] || refuse 32 "not mounted"
  if fault umount-fails; then refuse 32 "target is busy"; fi
  mv -T "$last" "$state/shares/$(<"$state/mount-id")"
  mv -T "$state/covered" "$last"
  rm "$state/mount-point" "$state/mounted"
}

case $name in
  curl)
    [[ $1 == -f* && $* == *--max-time* ]] || refuse 2 "called without -f or a time limit"
    if [[ $last == http://169.254.169.254/latest/* ]]; then play_metadata "$@"; else play_download "$@"; fi
    ;;
  getent)
    [[ $last == *".$(setting dns-suffix amazonaws.com)" ]] || exit 2
    echo "$(address_of "$last") STREAM $last"
    ;;
  findmnt) [[ $last == "$(setting mount-point '')" ]] && cat "$state/mounted" ;;
  mount) play_mount "$@" ;;
  umount) play_umount ;;
  logger) echo "$2: $last" >>"$state/syslog" ;;
  sleep | sync | systemctl) ;;
  *) refuse 127 "has no stand-in" ;;
esac
