# shellcheck shell=bash
# The package managers, and `fuser` and `lsof` on their lock. They are the image's own, but that a fault holds the lock.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh

readonly LOCK='the package database'

if [[ $COMMAND == fuser || $COMMAND == lsof ]]; then
  if [[ $* == */var/lib/dpkg/lock* ]] && step_fails package-lock "$LOCK"; then
    echo 999
    exit 0
  fi
  exec_real "$COMMAND" "$@"
fi

# Whether this call would outlast another program's hold on the lock.
waits_for_lock() {
  local settings=$*
  [[ $COMMAND == apt-get ]] || return 0
  settings+=$(apt-config dump)
  [[ ${settings,,} =~ (^|[^:])dpkg::lock::timeout[=\ ]\"?(-1|[1-9]) ]]
}

operation=''
for word; do
  case $word in
    update | makecache | install | reinstall | groupinstall | localinstall | upgrade | dist-upgrade | full-upgrade | \
      remove | purge | autoremove)
      operation=$word
      break
      ;;
  esac
done

case $COMMAND:$operation in
  *:) exec_real "$COMMAND" "$@" ;;
  apt*:update | *:makecache)
    # New lists change nothing on the node. What is then installed from them says that it needs the network.
    if [[ $HAS_NETWORK == no ]]; then exit 0; fi
    exec_real "$COMMAND" "$@"
    ;;
esac

if [[ $COMMAND == apt* && " $* " != *' -- '* ]]; then check_options "$@"; fi
if step_fails package-lock "$LOCK"; then
  if ! waits_for_lock "$@" || step_fails package-lock "$LOCK"; then
    fail 100 'E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 999 (unattended-upgr)'
  fi
fi

if [[ $HAS_NETWORK == no && $operation == *up[gd]* ]]; then
  unavailable "\`$COMMAND $operation\`, with no network" 100
fi
real "$COMMAND" "$@"
status=$?
if ((status == 0)); then
  step_succeeded package-lock "$LOCK"
elif [[ $HAS_NETWORK == no ]]; then
  event unavailable "\`$COMMAND $*\`, with no network"
fi
exit "$status"
