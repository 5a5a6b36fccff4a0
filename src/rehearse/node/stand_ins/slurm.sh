# shellcheck shell=bash
# Slurm's commands. They fail before the stage NodeReady. In it, they answer the plainest questions about an idle node.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh

if [[ $1 == -V || $1 == --version ]]; then
  echo 'slurm 25.05.0'
  exit 0
fi
# This needs no controller.
if [[ "$COMMAND $*" == 'scontrol show host'* ]]; then unavailable "\`$COMMAND $*\`"; fi
if [[ $(<"$STATE/stage") != NodeReady ]]; then
  event slurm-too-early "$COMMAND"
  fail 1 "$COMMAND: error: Unable to contact slurm controller (connect failure)"
fi
if [[ $0 != /opt/* ]] && ! find_real "$COMMAND"; then event slurm-on-path "$COMMAND"; fi

update() {
  local settings=" ${*,,} "
  if [[ $settings =~ \ state=([a-z_]*) ]]; then
    local state=${BASH_REMATCH[1]}
    [[ $state =~ ^(resume|idle|drain|undrain|down|fail|future|noresp|power_|cancel_reboot|up$|inactive) ]] ||
      fail 1 "Invalid input: state=$state"
    if [[ $state =~ ^(drain|down|fail) && $settings == *' node'* && $settings != *' reason='* ]]; then
      fail 1 'You must specify a reason when DOWNING or DRAINING a node. Request denied'
    fi
  fi
  event played 'what scontrol updates'
}

case "$COMMAND $*" in
  'scontrol ping') echo 'Slurmctld(primary) at slurmctld-primary is UP' ;;
  'scontrol update '*) update "$@" ;;
  'scontrol reconfig'*) ;;
  'scontrol show node'*) printf 'NodeName=%s\n   State=IDLE\n' "${4:-${3:-$HOSTNAME}}" ;;
  'sinfo ')
    echo 'PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST'
    echo "compute      up   infinite      1   idle $HOSTNAME"
    ;;
  'squeue '*-h* | 'squeue '*--noheader*) ;;
  'squeue '*) echo 'JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)' ;;
  *) unavailable "\`$COMMAND $*\`" ;;
esac
