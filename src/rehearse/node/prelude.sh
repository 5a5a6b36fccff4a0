# shellcheck shell=bash
# Bash reads this before an action's script, through BASH_ENV. It tells the host at which line the script fails.

unset BASH_ENV

# rehearsal_report_line STATUS
# Sends the status, and the script's lines that led to it, innermost first.
rehearsal_report_line() {
  local frame lines=''
  for ((frame = 1; frame < ${#BASH_SOURCE[@]}; frame++)); do
    if [[ ${BASH_SOURCE[frame]} == "$0" ]]; then lines+=" ${BASH_LINENO[frame - 1]}"; fi
  done
  printf 'line\t%s\t%s\n' "$1" "${lines# }" 1<>/.rehearsal/events
}

# Each redirection to /dev/null keeps these commands out of the trace of a script that has `set -x`.
trap '{ rehearsal_report_line "$?"; } 2>/dev/null' ERR

exit() {
  {
    local rehearsal_status=${1:-$?}
    if [[ $rehearsal_status != 0 ]]; then rehearsal_report_line "$rehearsal_status"; fi
    # With no argument, `exit` takes the last status, or in a trap the one from before the trap. So this sets the last
    # status again, in a way that `set -e` lets pass.
    if (($# == 0)); then (builtin exit "$rehearsal_status") && :; fi
  } 2>/dev/null
  builtin exit "$@"
}

IFS= read -r -d '' rehearsal_script <"$0"

# This makes functions inherit the trap. It would do the same to a trap of the script's own.
if [[ ! $rehearsal_script =~ [[:space:]]ERR($|[^A-Za-z_]) ]]; then set -o errtrace; fi

# A loop that waits until SECONDS reaches a deadline must see the time that was skipped.
if [[ $rehearsal_script =~ [^A-Z_]SECONDS ]]; then
  sleep() {
    { local rehearsal_before rehearsal_after && rehearsal_before=$(</.rehearsal/state/clock); } 2>/dev/null
    command sleep "$@" || return
    {
      rehearsal_after=$(</.rehearsal/state/clock)
      SECONDS=$((SECONDS + ${rehearsal_after:-0} / 1000 - ${rehearsal_before:-0} / 1000))
    } 2>/dev/null
  }
fi
unset rehearsal_script
