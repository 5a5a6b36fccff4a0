# shellcheck shell=bash
# `mountpoint`, `findmnt`, `df` and `stat -f`: the image's own where it can run, shown the mounts that are played.

# shellcheck source=../lib/mounts.sh
source /.rehearsal/lib/mounts.sh

play_mountpoint() {
  local word is_quiet='' target='' path point
  for word; do
    case $word in
      -q | --quiet) is_quiet=yes ;;
      --) ;;
      -*) unavailable "\`mountpoint $word\`" ;;
      *) target=$word ;;
    esac
  done
  if [[ -n $is_quiet ]]; then exec >/dev/null 2>&1; fi
  [[ -e $target ]] || fail 1 "mountpoint: $target: No such file or directory"
  resolve_path "$target"
  while read -r _ point _; do
    if [[ ${point//\\040/ } == "$path" ]]; then
      echo "$target is a mountpoint"
      exit 0
    fi
  done </etc/mtab
  echo "$target is not a mountpoint"
  exit 32
}

play_findmnt() {
  local word table=(--tab-file /etc/mtab)
  if [[ $(<"$MOUNTS") == *$'\tlink\t'* ]]; then table+=(--nocanonicalize); fi
  for word; do
    case $word in -s | --fstab | -x | --verify | -F | --tab-file*) table=() ;; esac
  done
  exec_real findmnt "${table[@]}" "$@"
}

# Prints the line of `df` for a path in a played mount, which has the sizes of the container's disk.
df_line() {
  local mounted fields
  find_mount_above "$1"
  read -r -a fields < <(real df -P "${options[@]}" "$1" | tail -n 1)
  fields[0]=${mounted[0]}
  if [[ -n $shows_type ]]; then fields[1]=${mounted[2]}; fi
  echo "${fields[*]:0:${#fields[@]}-1} ${mounted[1]}"
}

play_df() {
  local word options=() paths=() shows_type='' mounted point status=0
  [[ -s $MOUNTS ]] || exec_real df "$@"
  for word; do
    case $word in
      --output=*source* | --output=*fstype* | --output=*target* | --output | \
        --type* | --exclude-type* | -[tx]* | -[a-zA-Z][tx])
        unavailable "\`df $word\` on a mounted filesystem"
        ;;
      --output=* | -B) exec_real df "$@" ;;
      --print-type | -T* | -[a-zA-Z]*T*) shows_type=yes && options+=("$word") ;;
      -*) options+=("$word") ;;
      *) paths+=("$word") ;;
    esac
  done
  if ((${#paths[@]} == 0)); then
    real df "$@"
    while IFS=$'\t' read -r _ point _; do df_line "$point"; done <"$MOUNTS"
    return
  fi
  real df "${options[@]}" / | head -n 1
  for word in "${paths[@]}"; do
    if [[ -e $word ]] && find_mount_above "$word"; then
      df_line "$word"
    else
      real df "${options[@]}" "$word" | tail -n +2
      [[ -e $word ]] || status=1
    fi
  done
  exit "$status"
}

play_stat() {
  local mounted
  if [[ $* =~ ^(-f\ -c\ ?|-fc\ ?|-f\ --format=|--file-system\ --format=)%T\  ]] && find_mount_above "${!#}"; then
    echo "${mounted[2]/nfs4/nfs}"
  else
    exec_real stat "$@"
  fi
}

"play_$COMMAND" "$@"
