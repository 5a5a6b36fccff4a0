# shellcheck shell=bash
# The first process of a rehearsed node. It calls the functions below as the host tells it to on standard input, and
# ends the container when that closes, however the host has ended.
#
# Standard output carries events to the host, and standard error is the log of the action that runs. While an action
# runs, the agent uses only what is built into bash, since the action may have used up the container's processes.

# shellcheck source=lib/snapshot.sh
source /.rehearsal/lib/snapshot.sh
export PATH LC_ALL=C
umask 022
# With job control, a process in the background keeps its signals, and gets a process group of its own.
set -m

readonly PUBLISHED=$ROOT/volume

# A stand-in may run as any user, so its events go through a pipe that all can write.
forward_events() {
  cat 0<>"$ROOT/events" &
  echo $! >"$STATE/forwarder"
  disown
}

# put PATH SIZE
put() {
  head -c "$2" >"$1"
}

# reply ID ANSWER
reply() {
  echo "$2" 1<>"$STATE/answers/$1"
}

# stand_in always|if-present FILE COMMAND...
# Writes the launcher of each command. With `if-present`, a command that the image lacks stays missing.
stand_in() {
  local name program
  for name in "${@:3}"; do
    if find_real "$name"; then replaced+=("$program"); elif [[ $1 != always ]]; then continue; fi
    # The option keeps a script's exported functions and shell options out of the stand-in.
    printf '#!%s -p\nCOMMAND=%s\nsource %s\n' "$BASH" "$name" "$ROOT/$2" >"$ROOT/bin/$name"
  done
}

# belongs_in FOLDER COMMAND
# Whether a script may call a command in this folder, even if the image does not have it there.
belongs_in() {
  case $1:$2 in
    # A package from the network may replace a stand-in, so another comes before it on the PATH.
    /usr/local/sbin:*) [[ $HAS_NETWORK == yes ]] ;;
    *:halt | *mod | *:modinfo | *:modprobe | *:poweroff | *:reboot | *:service | *:shutdown | *:swap* | *:sysctl)
      [[ $1 == /usr/sbin ]]
      ;;
    /usr/bin:* | /opt/*:scontrol | /opt/*:sinfo | /opt/*:squeue | /usr/local/bin:aws) ;;
    *) return 1 ;;
  esac
}

# Puts each stand-in in the place of the real command. The user's own come first on the PATH.
install_stand_ins() {
  local folder launcher launchers path
  chmod 755 "$ROOT"/bin/* "$ROOT"/own/*
  cp -t "$ROOT/real" "${replaced[@]}"
  mkdir -p /usr/local/{sbin,bin}
  for folder in ${SYSTEM_PATH//:/ } /opt/aws/pcs/scheduler/slurm-*/bin; do
    # On most systems /bin and /sbin are links into /usr.
    if [[ -L $folder ]]; then continue; fi
    launchers=()
    for launcher in "$ROOT"/bin/*; do
      path=$folder/${launcher##*/}
      if belongs_in "$folder" "${launcher##*/}" || [[ -e $path && ! $path -ef $launcher ]]; then
        launchers+=("$launcher")
      fi
    done
    if [[ -d $folder ]] && ((${#launchers[@]})); then
      cp -s --remove-destination -t "$folder" "${launchers[@]}" ||
        event broken "the stand-ins could not be put into $folder"
    fi
  done
  for launcher in "$ROOT"/own/*; do
    ln -sf "$launcher" /usr/local/sbin/
    # The PATH of any other user has no sbin.
    ln -sf "$launcher" /usr/local/bin/
  done
}

# set_up HAS_NETWORK NODE_NUMBER REGION PARTITION DOMAIN ACCOUNT METADATA_TOKENS
set_up() {
  local path
  echo "$*" >"$STATE/settings"
  load_settings
  install_stand_ins
  rm -f /etc/mtab
  write_mtab
  : >>/etc/fstab
  cp /etc/fstab "$STATE/fstab"
  for path in /run/**; do in_image[$path]=yes; done
  echo "127.0.1.1 $HOSTNAME.$3.compute.internal $HOSTNAME" >>/etc/hosts
  # No route leads to this name server, so a lookup is counted as an attempt to reach the network.
  if [[ $1 == no ]]; then echo 'nameserver 192.0.2.2' >/etc/resolv.conf; fi
  : >"$STATE/started"
}

# mount_shared PATH...
# Plays the mounts that the image makes by itself. A new share starts with what the image has at its path.
mount_shared() {
  local given path
  for given; do
    mkdir -p "$given" "$SHARES/image"
    resolve_path "$given"
    if find_mount "$path"; then continue; fi
    if [[ ! -d $SHARES/image$path ]]; then cp -a --parents "$path" "$SHARES/image"; fi
    seed "$SHARES/image$path" "$path"
    attach "shared:$path" "$path" nfs4 rw "$SHARES/image$path"
  done
}

# Sets `count` to a counter of the container's network, such as `Ip: OutNoRoutes`.
read_network_counter() {
  local names values index
  count=0
  while read -r -a names && read -r -a values; do
    for index in "${!names[@]}"; do
      if [[ "${names[0]} ${names[index]}" == "$1" ]]; then count=${values[index]}; fi
    done
  done </proc/net/snmp
}

# Tells the host if the container has met its limit of processes or of memory, under either version of cgroups.
check_limits() {
  local file name count
  for file in /sys/fs/cgroup/{pids.events,pids/pids.events,memory.events,memory/memory.oom_control}; do
    [[ -r $file ]] || continue
    while read -r name count; do
      case ${file##*/}:$name in
        pids.events:max) if ((count)); then event limit processes; fi ;;
        memory.*:oom_kill) if ((count)); then event limit memory; fi ;;
      esac
    done <"$file"
  done
}

# plan_faults [DURATION EARLIER KIND TARGET]...
plan_faults() {
  if (($#)); then printf '%s\t%s\t%s\t%s\n' "$@"; fi >"$STATE/faults"
  : >"$STATE/steps"
  rm -f "$STATE"/spent/*
}

# run MARK STAGE FOLDER VARIABLE=VALUE... COMMAND...
# Starts a command and returns. Its end is an event, and the mark follows the last byte of its log.
run() {
  echo "$2" >"$STATE/stage"
  echo 0 >"$STATE/really-waited"
  (
    echo "$BASHPID" >"$STATE/runner"
    local count unreachable refused pid status file fstab point
    read_network_counter 'Ip: OutNoRoutes' && unreachable=$count
    read_network_counter 'Tcp: AttemptFails' && refused=$count
    cd "$3" || exit
    set -m
    # Bash gives /dev/null to what runs in the background. An empty file lets `sleep` tell the two apart.
    env -i "${@:4}" <"$STATE/empty" >&2 9>&- &
    pid=$!
    wait "$pid" 2>/dev/null
    status=$?
    # What it has left behind gets a moment to show itself: a script that forks without end may itself exit at once,
    # and one that reboots may do so after a short sleep.
    if kill -0 -- "-$pid" 2>/dev/null; then
      read -r -t 0.3 <>"$STATE/silent"
      for file in "$STATE"/sleepers/*; do : >"$file"; done
      read -r -t 0.4 <>"$STATE/silent"
      if kill -0 -- "-$pid" 2>/dev/null; then event background; fi
    fi
    while IFS=$'\t' read -r _ point _; do
      if [[ ! -e $point ]]; then event lost-mount "$point"; fi
    done <"$MOUNTS"
    IFS= read -r -d '' fstab </etc/fstab
    event fstab "$fstab"
    check_limits
    read_network_counter 'Ip: OutNoRoutes' && ((count > unreachable)) && event no-route
    read_network_counter 'Tcp: AttemptFails' && ((count > refused)) && event refused
    printf '%s' "$1" >&2
    event exit "$status"
  ) &
  disown
}

# add_script PATH SIZE
add_script() {
  mkdir -p "${1%/*}"
  put "$1" "$2"
  chmod 755 "$1"
}

# power_off PATH...
# Ends the first boot, and leaves a copy of what is shared for the second node. The paths are watched at the reboot.
power_off() {
  kill -KILL -1
  forward_events
  detach_all
  watch_written_files "$@"
  change_what_is_shared
  cp -a "$SHARES" "$PUBLISHED/" || event broken 'the shares could not be copied'
}

take_shares_of_first_node() {
  cp -a "$PUBLISHED/shares" "$DISK/" || event broken 'the shares could not be copied'
}

# What systemd does before the PCS agent starts again.
power_on() {
  rm -rf /tmp/* /dev/shm/* "$STATE"/{units,modules,sysctl,sleepers}/* 2>/dev/null
  local path
  for path in /run/**; do
    if [[ -z ${in_image[$path]} ]]; then rm -rf "$path"; fi
  done
  for path in /etc/tmpfiles.d/*.conf /usr/lib/tmpfiles.d/*.conf; do
    if [[ ! $path -ot $STATE/started || $HAS_NETWORK == yes ]]; then systemd-tmpfiles --create "$path"; fi
  done
  : >"$STATE/faults"
  "$ROOT/bin/mount" --at-boot
  "$ROOT/bin/modprobe" --at-boot
  "$ROOT/bin/sysctl" --system
  for path in "$STATE"/enabled/*; do "$ROOT/bin/systemctl" start "${path##*/}"; done
} >/dev/null 2>&1

snapshot() {
  list_shares
  list_watched_files
}

# The host waits for this event to know that all before it is done.
report_done() {
  event finished
}

mkdir -p "$ROOT"/{bin,real} "$SHARES" "$COVERED" "$STATE"/{units,enabled,modules,sysctl}
mkdir -m 1777 "$STATE"/{answers,spent,sleepers}
mkfifo -m 666 "$ROOT/events" "$STATE/silent"
for name in clock really-waited steps faults empty mounts; do : >"$STATE/$name"; done
: >"$SHARES/.seeded"
chmod 666 "$STATE"/{clock,really-waited,steps}
watched=() replaced=()
declare -A in_image
# A pipe that nobody has open loses what is in it, as when an event comes before the forwarder has started.
exec 9<>"$ROOT/events"
forward_events

# A request is a number of words, and then those words. Each ends in a NUL.
while IFS= read -r -d '' length; do
  words=()
  while ((${#words[@]} < length)) && IFS= read -r -d '' word; do words+=("$word"); done
  "${words[@]}"
done
