# shellcheck shell=bash
# What the agent and every stand-in share: settings, events, faults, the clock, and the image's own programs.
# All of this folder runs on bash 4.2 and coreutils.

readonly ROOT=/.rehearsal
readonly STATE=$ROOT/state
readonly SYSTEM_PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# The command that a stand-in was called as. Its launcher sets this.
COMMAND=${COMMAND:-agent}

# shellcheck disable=SC2034 # Each is read by some stand-in.
load_settings() {
  read -r HAS_NETWORK NODE_NUMBER NODE_REGION NODE_PARTITION NODE_DOMAIN NODE_ACCOUNT METADATA_TOKENS <"$STATE/settings"
}

# event KIND FIELD...
# Sends one line to the host. Tabs and line breaks within a field become the characters 31 and 30.
event() {
  local IFS=$'\t' fields=("${@//$'\t'/$'\037'}")
  printf '%s\n' "${fields[*]//$'\n'/$'\036'}" 1<>"$ROOT/events"
}

# fail STATUS MESSAGE
fail() {
  printf '%s\n' "$2" >&2
  exit "$1"
}

# unavailable WHAT [STATUS]
# Ends a stand-in that cannot play what it is asked for. The action then neither passes nor fails.
unavailable() {
  event unavailable "$1"
  fail "${2:-1}" "$COMMAND: a rehearsal cannot play $1"
}

require_root() {
  ((EUID == 0)) || fail 1 "$COMMAND: permission denied: only root may do this"
}

# Sets `program` to the image's own program of this name. The agent keeps a copy of each that a stand-in replaces.
find_real() {
  local folder
  for folder in ${SYSTEM_PATH//:/ } "$ROOT/real"; do
    program=$folder/$1
    if [[ -x $program && ! $program -ef $ROOT/bin/$1 && ! $program -ef $ROOT/own/$1 ]]; then return 0; fi
  done
  return 1
}

# exec_real NAME ARGUMENT...
exec_real() {
  local program
  find_real "$1" || unavailable "\`$1\`, which the image lacks" 127
  exec -a "$1" "$program" "${@:2}"
}

# real NAME ARGUMENT...
real() (exec_real "$@")

# Lets the image's own program refuse an option that it does not know. With --version, it does nothing else.
# That is given twice, since a last option that lacks its value would take the first.
check_options() {
  local program said status
  # A run with faults makes the calls that the first boot has made.
  if [[ -s $STATE/faults ]] || ! find_real "$COMMAND"; then return 0; fi
  said=$(exec_real "$COMMAND" "$@" --version --version 2>&1 </dev/null)
  status=$?
  ((status == 0)) || fail "$status" "$said"
}

# Tells the host if the image lacks a program, since the node may lack it too.
note_if_lacking() {
  local program
  find_real "$1" || event lacks "$1"
}

# step_fails KIND TARGET
# Whether the host has planned a fault for this attempt at an outside step. A plan names the step by how many times the
# same one has succeeded before it, so that each of two equal steps gets its turn.
step_fails() {
  local number=0 successes=0 kind target earlier duration
  while IFS=$'\t' read -r kind target; do
    if [[ $kind == "$1" && $target == "$2" ]]; then ((++successes)); fi
  done <"$STATE/steps"
  while IFS=$'\t' read -r duration earlier kind target; do
    ((++number))
    if [[ $kind != "$1" || $target != "$2" || $earlier != "$successes" ]]; then continue; fi
    if [[ $duration == once && -e $STATE/spent/$number ]]; then continue; fi
    : >>"$STATE/spent/$number" 2>/dev/null
    event fault "$1" "$2" "$earlier"
    return 0
  done <"$STATE/faults"
  return 1
}

# step_refused KIND TARGET
# Tells the host of a step that cannot succeed on any node, such as the download of a key that is not published.
step_refused() {
  event refused-step "$1" "$2"
}

# step_succeeded KIND TARGET
step_succeeded() {
  printf '%s\t%s\n' "$1" "$2" >>"$STATE/steps"
  event step "$1" "$2"
}

# ask KIND NAME
# Asks the host for a file. Sets `answer` to found, missing or unknown, and `answer_file` to where a found one is.
# shellcheck disable=SC2034 # The caller reads both.
ask() {
  local id=$BASHPID$RANDOM reply
  answer_file=$STATE/answers/$id.body
  command -p mkfifo -m 600 "$STATE/answers/$id"
  exec {reply}<>"$STATE/answers/$id"
  event ask "$id" "$1" "$2"
  read -r answer <&"$reply"
  exec {reply}<&-
}

# Sets `skipped` to the milliseconds that this node has been spared from waiting.
read_clock() {
  read -r skipped <"$STATE/clock"
  skipped=${skipped:-0}
}

# skip_time MILLISECONDS
skip_time() {
  local skipped
  read_clock
  # Writing over the old number, which is never longer, lets no reader see an empty file.
  echo $((skipped + $1)) 1<>"$STATE/clock"
  event sleep "$1"
}

# Sets `milliseconds` from a duration such as 5, 0.5 or 2m. It fails for any other text.
# shellcheck disable=SC2034 # The caller reads it.
parse_duration() {
  if [[ $1 == inf || $1 == infinity ]]; then set -- 365d; fi
  [[ $1 =~ [0-9] && $1 =~ ^([0-9]{0,9})(\.([0-9]*))?([smhd]?)$ ]] || return 1
  local fraction=${BASH_REMATCH[3]}000 unit=1
  case ${BASH_REMATCH[4]} in
    m) unit=60 ;;
    h) unit=3600 ;;
    d) unit=86400 ;;
  esac
  milliseconds=$(((10#0${BASH_REMATCH[1]} * 1000 + 10#${fraction:0:3}) * unit))
}

# Whether DNS could know this name. A name that was put together from an empty value or an error page is none.
is_host_name() {
  local label='[A-Za-z0-9_]([A-Za-z0-9_-]*[A-Za-z0-9])?'
  [[ $1 =~ ^$label(\.$label)*\.?$ ]] || return 1
  case $1 in
    *.fsx.*amazonaws.* | *.efs.*amazonaws.*) [[ $1 =~ \.(fsx|efs)\.[a-z]+(-[a-z]+)+-[0-9]+\.amazonaws\. ]] ;;
  esac
}

# Whether a name can be looked up. One whose lookup has failed for good fails for every command from then on.
resolves() {
  local number=0 duration kind target
  while IFS=$'\t' read -r duration _ kind target; do
    ((++number))
    if [[ "$duration $kind $target" == "always dns $1" && -e $STATE/spent/$number ]]; then return 1; fi
  done <"$STATE/faults"
  is_host_name "$1"
}

# Sets `address` to a made-up address, which is the same for the same name on every node.
# shellcheck disable=SC2034 # The caller reads it.
address_of() {
  local sum
  if [[ $1 =~ ^[0-9.]+$ ]]; then
    address=$1
  else
    read -r sum _ < <(command -p cksum <<<"${1%.}")
    address=192.0.2.$((sum % 200 + 20))
  fi
}

if [[ -f $STATE/settings ]]; then load_settings; fi
