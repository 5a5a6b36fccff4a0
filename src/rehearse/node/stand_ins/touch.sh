# shellcheck shell=bash
# `touch`: the image's own. It tells the host, so that a touched file is not taken for an overwritten one.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh

for word; do
  if [[ -s $word && -s $STATE/mounts ]]; then event touched "$(command -p realpath -- "$word")"; fi
done
exec_real touch "$@"
