# shellcheck shell=bash
# The container's command. It makes sure of coreutils, and then reads the agent from standard input and becomes it.

PATH=/usr/sbin:/usr/bin:/sbin:/bin
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 402)) || [[ $(head --version 2>&1) != *coreutils* ]]; then
  echo 'it needs bash 4.2 or later, and coreutils' >&2
  exit 1
fi
mkdir -p /.rehearsal/{lib,stand_ins,own} || exit
# Each file comes as its path, its size and its bytes. An empty path ends them.
while read -r path && [[ -n $path ]] && read -r size; do head -c "$size" >"/.rehearsal/$path"; done
exec "$BASH" /.rehearsal/agent.sh
