# shellcheck shell=bash
# `touch` and `sed`: the image's own, with a little help.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh

# Tells the host, so that a touched file is not taken for an overwritten one.
play_touch() {
  local word
  for word; do
    if [[ -s $word && -s $STATE/mounts ]]; then event touched "$(command -p realpath -- "$word")"; fi
  done
  exec_real touch "$@"
}

# `sed -i` replaces its file, and a container engine mounts these three so that they can only be written to.
play_sed() {
  local file=${!#}
  if [[ ! $file =~ ^/etc/(hosts|hostname|resolv.conf)$ || ! " $*" =~ \ (-[A-Za-z]*i|--in-place) ]]; then
    exec_real sed "$@"
  fi
  local copy=$file.rehearsal
  command -p cp "$file" "$copy" || exit
  real sed "${@:1:$#-1}" "$copy" && command -p cat "$copy" >"$file"
  local status=$?
  command -p rm -f "$copy"*
  exit "$status"
}

"play_$COMMAND" "$@"
