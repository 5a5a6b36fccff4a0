# shellcheck shell=bash
# expect STATUS PATTERN COMMAND...
# Ends the script unless the command has this status, and output that the glob pattern matches.
expect() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  # shellcheck disable=SC2053 # The right side is a pattern.
  if [[ $status != "$1" || $output != $2 ]]; then
    echo "\`${*:3}\` gave $status and: $output"
    exit 1
  fi
}
