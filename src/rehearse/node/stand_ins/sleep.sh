# shellcheck shell=bash
# `sleep`: counted and not waited, unless something else on the node needs the time to be real.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh

# How long one action really waits, in all, for the processes that it has put in the background.
readonly GRACE_MILLISECONDS=3000
readonly SHORT_MILLISECONDS=120000

wait_really() {
  local seconds
  printf -v seconds '%d.%03d' $(($1 / 1000)) $(($1 % 1000))
  read -r -t "$seconds" <>"$STATE/silent"
  return 0
}

# Sets `state` and `parent` of a process.
read_process() {
  local line
  { read -r line <"/proc/$1/stat"; } 2>/dev/null || return 1
  read -r state parent _ <<<"${line##*) }"
}

# Sets `is_awaited` if the action does nothing but wait for this process, and `has_background` if any other process
# runs in the background.
look_at_processes() {
  local pid=$$ state parent folder runner forwarder ancestors=' ' is_busy='' has_others=''
  read -r runner <"$STATE/runner"
  read -r forwarder <"$STATE/forwarder"
  while ((pid > 0)) && read_process "$pid"; do
    if [[ $pid != "$$" && $pid != 1 && $state != S ]]; then is_busy=yes; fi
    ancestors+="$pid "
    pid=$parent
  done
  has_background=''
  for folder in /proc/[0-9]*; do
    pid=${folder#/proc/}
    if [[ $ancestors == *" $pid "* || $pid == "$forwarder" ]] || ! read_process "$pid"; then continue; fi
    has_others=yes
    if [[ $parent == 1 || $folder/fd/0 -ef /dev/null ]]; then has_background=yes; fi
  done
  is_awaited=''
  if [[ $ancestors == *" $runner "* && -z $is_busy && -z $has_others ]]; then is_awaited=yes; fi
}

# Ends once real and skipped time add up to the total, or when the agent empties this sleeper's file at the end of the
# action. It does that only to a short sleep.
sleep_in_background() {
  local file=$STATE/sleepers/$$ waited=0 start
  read_clock
  start=$skipped
  echo asleep >"$file"
  while ((waited + skipped - start < total)) && [[ -s $file || $total -gt $SHORT_MILLISECONDS ]]; do
    wait_really 50
    ((waited += 50))
    read_clock
  done
  command -p rm -f "$file"
  exit 0
}

total=0
for duration; do
  parse_duration "$duration" || exec_real sleep "$@"
  ((total += milliseconds))
done
if ((total < 100)); then exec_real sleep "$@"; fi

if [[ /proc/$$/fd/0 -ef /dev/null ]]; then
  # This may be a watchdog or a daemon in the background, which must not get ahead of the script.
  for _ in 1 2; do
    wait_really 20
    look_at_processes
    if [[ -z $is_awaited ]]; then sleep_in_background; fi
  done
else
  look_at_processes
  read -r waited <"$STATE/really-waited"
  if [[ -n $has_background ]] && ((waited < GRACE_MILLISECONDS)); then
    share=$((total < GRACE_MILLISECONDS - waited ? total : GRACE_MILLISECONDS - waited))
    echo $((waited + share)) >"$STATE/really-waited"
    wait_really "$share"
    ((total -= share))
  fi
  if [[ -n $has_background ]] && ((total > 0)); then event hurried; fi
fi

# `timeout` has left its deadline here. It takes the signal ALRM to mean that the time is up.
read -r deadline timer <<<"${REHEARSAL_DEADLINE:-}"
read_clock
if [[ -n $deadline ]] && ((skipped + total >= deadline)) && kill -0 "$timer" 2>/dev/null; then
  skip_time $((deadline > skipped ? deadline - skipped : 0))
  kill -ALRM "$timer"
  exec_real sleep 1
fi
skip_time "$total"

# A sleeper in the background gets a moment to see the new time, and to act on it.
for file in "$STATE"/sleepers/*; do
  if [[ -d /proc/${file##*/} && -f $file ]]; then exec_real sleep 0.15; fi
done
