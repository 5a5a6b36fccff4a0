# shellcheck shell=bash
# `date` and `timeout`: the image's own, with the time that `sleep` has skipped.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh

play_date() {
  local word
  for word; do
    case $word in
      +* | -u | --utc | -R | -I* | -uI* | --iso-8601* | --rfc-*) ;;
      *) exec_real date "$@" ;;
    esac
  done
  exec_real date --date "now + $((skipped / 1000)) seconds" "$@"
}

play_timeout() {
  local words=("$@") outer milliseconds
  while [[ $1 == -* ]]; do
    case $1 in -k | -s | --kill-after | --signal) shift ;; esac
    shift || break
  done
  read -r outer _ <<<"${REHEARSAL_DEADLINE:-}"
  if parse_duration "$1" && ((milliseconds > 0)) && [[ -z $outer || $((skipped + milliseconds)) -lt $outer ]]; then
    export REHEARSAL_DEADLINE="$((skipped + milliseconds)) $$"
  fi
  exec_real timeout "${words[@]}"
}

read_clock
"play_$COMMAND" "$@"
