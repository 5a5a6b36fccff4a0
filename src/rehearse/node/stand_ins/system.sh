# shellcheck shell=bash
# The small commands that need a booted system, and those that a rehearsal cannot play at all.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh

case "$COMMAND $*" in
  'shutdown -c'*) ;;
  'reboot '* | 'shutdown '* | 'poweroff '* | 'halt '*) event reboot ;;
  'logger '*)
    words=() copies_to_log=''
    while (($#)); do
      case $1 in
        -s | --stderr) copies_to_log=yes ;;
        -t | --tag | -p | --priority) shift ;;
        -*) ;;
        *) words+=("$1") ;;
      esac
      shift
    done
    if [[ -n $copies_to_log ]]; then exec >&2; else exec >/dev/null; fi
    if ((${#words[@]})); then echo "${words[*]}"; else command -p cat; fi
    ;;
  'cloud-init status'*) echo 'status: done' ;;
  'journalctl '*) echo '-- No entries --' ;;
  'udevadm settle'* | 'udevadm trigger'* | 'udevadm control'*) ;;
  'hostname -I' | 'hostname -i' | 'hostname --all-ip-addresses') echo "192.0.2.1$NODE_NUMBER " ;;
  'hostname ' | 'hostname -s') command -p cat "$STATE/hostname" 2>/dev/null || echo "$HOSTNAME" ;;
  'hostname -'*) exec_real hostname "$@" ;;
  'hostname '* | 'hostnamectl set-hostname '*)
    for word; do
      if [[ $word != -* ]]; then echo "$word" >"$STATE/hostname"; fi
    done
    ;;
  'timedatectl set-timezone '*)
    [[ ! -d /usr/share/zoneinfo/Europe || -f /usr/share/zoneinfo/$2 ]] ||
      fail 1 "Failed to set time zone: Invalid or not installed time zone '$2'"
    event played 'what timedatectl sets'
    ;;
  'swapoff '* | 'timedatectl set-'* | 'hostnamectl set-'*) event played "what $COMMAND sets" ;;
  *) unavailable "\`$COMMAND\`, which needs the node's own kernel or services" ;;
esac
