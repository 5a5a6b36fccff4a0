# shellcheck shell=bash
# `systemctl` and `service`. They keep the state of each unit that has a file, and start no program.
# Only a mount unit takes effect.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh
PATH=$SYSTEM_PATH
shopt -s nullglob

readonly UNIT_FOLDERS=({/etc,/run,/usr/local/lib,/usr/lib,/lib}/systemd/system)

# Whether every PCS node has this unit, even if the image has no file for it.
is_built_in() {
  case $1 in
    *.target | systemd-* | slurmd.service | ssh.service | sshd.service | dbus.service) return 0 ;;
    *) return 1 ;;
  esac
}

# The mount point that a mount unit's name spells.
point_of() {
  local name=${1%.*}
  printf '/%b' "${name//-//}"
}

# Sets `file` to a unit's file, which is empty for one that needs none. It fails for an unknown unit.
find_unit() {
  local folder point
  for folder in "${UNIT_FOLDERS[@]}"; do
    for file in "$folder/$1" "$folder/${1/@*./@.}"; do
      if [[ -e $file ]]; then return 0; fi
    done
  done
  file=''
  if is_built_in "$1" || [[ -f /etc/init.d/${1%.service} ]]; then return 0; fi
  [[ $1 == *mount ]] || return 1
  while read -r _ point _; do
    if [[ $point == "$(point_of "$1")" ]]; then return 0; fi
  done </etc/fstab
  return 1
}

# Prints the last value of a key in the unit's file.
setting() {
  local key value found=''
  while IFS='=' read -r key value; do
    if [[ $key == "$1" ]]; then found=$value; fi
  done <"${file:-/dev/null}"
  echo "$found"
}

is_enabled_in_image() {
  local link
  for link in /etc/systemd/system/*.wants/"$1"; do
    if [[ -L $link ]]; then return 0; fi
  done
  is_built_in "$1"
}

state_of() {
  if [[ $1 == *.mount ]]; then
    if "$ROOT/bin/mountpoint" -q "$(point_of "$1")"; then echo active; else echo inactive; fi
  elif [[ -f $STATE/units/$1 ]]; then
    cat "$STATE/units/$1"
  elif [[ $1 == slurmd.service && $(<"$STATE/stage") != NodeReady ]] || ! is_enabled_in_image "$1"; then
    echo inactive
  else
    echo active
  fi
}

start_mount() {
  local point
  point=$(point_of "$1")
  find_unit "${1%.*}.mount" || return
  if [[ -n $file && $(realpath -m -s "$(setting Where)") != "$point" ]]; then
    fail 1 "Failed to start $1: its Where= setting does not match the unit's name."
  fi
  mkdir -p "$point"
  if "$ROOT/bin/mountpoint" -q "$point"; then return 0; fi
  if [[ -z $file ]]; then
    "$ROOT/bin/mount" "$point"
  else
    "$ROOT/bin/mount" -t "$(setting Type)" -o "$(setting Options)" "$(setting What)" "$point"
  fi
}

start() {
  local program type folder
  case $1 in
    *.mount | *.automount) start_mount "$1" || fail 1 "Job for $1 failed." ;;
    remote-fs.target | local-fs.target) "$ROOT/bin/mount" --at-boot || fail 1 "A dependency job for $1 failed." ;;
    systemd-sysctl.service) "$ROOT/bin/sysctl" --system >/dev/null ;;
    systemd-modules-load.service) "$ROOT/bin/modprobe" --at-boot ;;
    *)
      if [[ $file -ef /dev/null ]]; then fail 1 "Failed to start $1: Unit $1 is masked."; fi
      for folder in $(setting RuntimeDirectory); do mkdir -p "/run/$folder"; done
      for folder in $(setting StateDirectory); do mkdir -p "/var/lib/$folder"; done
      type=$(setting Type)
      read -r program _ <<<"$(setting ExecStart)"
      if [[ $program == /* && $program != *[%\$]* && ! -x $program ]]; then
        echo failed >"$STATE/units/$1"
        # systemd does not wait to see a simple service fail.
        [[ ${type:-simple} == simple ]] || fail 1 "Job for $1 failed: $program is not an executable file."
        return
      fi
      event service "$1" "${type:-simple}"
      ;;
  esac
  echo active >"$STATE/units/$1"
}

# act_on VERB UNIT
act_on() {
  local verb=$1 unit=$2 file state
  [[ $unit =~ \.(service|socket|timer|path|target|mount|automount|slice)$ ]] || unit+=.service
  case $verb in
    is-* | list-* | status | cat | show) ;;
    *) require_root ;;
  esac
  case $verb in
    mask) ln -sf /dev/null "/etc/systemd/system/$unit" && return ;;
    unmask) if [[ /etc/systemd/system/$unit -ef /dev/null ]]; then rm "/etc/systemd/system/$unit"; fi && return ;;
  esac
  if ! find_unit "$unit"; then
    case $verb in
      is-active | is-failed) echo inactive && return 4 ;;
      list-*) return 1 ;;
      try-restart | try-reload-or-restart) return 0 ;;
    esac
    event unknown-unit "$unit"
    echo "Failed to $verb $unit: Unit $unit not found." >&2
    return 5
  fi
  state=$(state_of "$unit")
  case $verb in
    start | restart | reload | reload-or-restart) (start "$unit") ;;
    try-restart | try-reload-or-restart | reset-failed | kill) ;;
    stop)
      if [[ $unit == *.mount && $state == active ]]; then "$ROOT/bin/umount" "$(point_of "$unit")"; fi
      echo inactive >"$STATE/units/$unit"
      ;;
    enable | reenable)
      : >"$STATE/enabled/$unit"
      if [[ -n $acts_now ]]; then act_on start "$unit"; fi
      ;;
    disable)
      rm -f "$STATE/enabled/$unit" /etc/systemd/system/*.wants/"$unit"
      if [[ -n $acts_now ]]; then act_on stop "$unit"; fi
      ;;
    is-enabled)
      if [[ ! -f $STATE/enabled/$unit ]] && ! is_enabled_in_image "$unit"; then
        echo disabled
        return 1
      fi
      echo enabled
      ;;
    is-active) echo "$state" && [[ $state == active ]] || return 3 ;;
    is-failed) echo "$state" && [[ $state == failed ]] ;;
    status) printf '* %s\n     Active: %s\n' "$unit" "$state" && [[ $state == active ]] || return 3 ;;
    list-*) echo "$unit loaded $state" ;;
    cat) cat "${file:-/dev/null}" ;;
    *) unavailable "\`systemctl $verb\`" ;;
  esac
}

if [[ $COMMAND == service ]]; then set -- "$2" "$1"; fi
words=() acts_now=''
while (($#)); do
  case $1 in
    --now) acts_now=yes ;;
    -q | --quiet) exec >/dev/null ;;
    --version) echo 'systemd 255 (a stand-in)' && exit ;;
    -t | --type | -p | --property | -n | --lines | --state | -s | --signal) shift ;;
    --type=* | --property=* | --lines=* | --state=* | --signal=* | --no-pager | --no-block | --no-legend | \
      --no-reload | --no-ask-password | --all | --full | --plain | --force | --runtime | --system | --wait | --value) ;;
    --*) unavailable "the option $1 of systemctl" ;;
    -*) ;;
    *) words+=("$1") ;;
  esac
  shift
done

verb=${words[0]:-list-units}
case $verb:${#words[@]} in
  daemon-reload:* | daemon-reexec:* | reset-failed:1 | set-default:*) exit 0 ;;
  is-system-running:*) echo running && exit ;;
  reboot:* | poweroff:* | halt:* | kexec:*) exec "$ROOT/bin/reboot" ;;
  list-*:[01])
    for folder in "${UNIT_FOLDERS[@]}"; do
      for file in "$folder"/*.*; do if [[ -f $file ]]; then words+=("${file##*/}"); fi; done
    done
    for unit in slurmd.service "${words[@]:1}"; do echo "$unit loaded"; done
    exit 0
    ;;
  status:1) echo 'State: running' && exit ;;
  *:1) fail 1 'Too few arguments.' ;;
esac
status=0
for unit in "${words[@]:1}"; do act_on "$verb" "$unit" || status=$?; done
exit "$status"
