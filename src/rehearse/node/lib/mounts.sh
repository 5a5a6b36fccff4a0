# shellcheck shell=bash
# Plays mounts without any privilege, by moving files. To mount, what the folder holds is moved aside and the share's
# files are moved in; to unmount, both go back. A folder that must show in two places at once gets a symbolic link.
#
# A share is kept under $SHARES by its key, which is its server and path. $MOUNTS has a line for each mount:
# source, mount point, type, options, where its files are kept while unmounted (`link` for a link), and where the
# covered files are.

# shellcheck source=common.sh
[[ -v ROOT ]] || source /.rehearsal/lib/common.sh
PATH=$SYSTEM_PATH
shopt -s dotglob nullglob

# $ROOT is in memory, and these may be large.
readonly DISK=/.rehearsal-disk
# What the user has supplied for new shares, and the shares themselves.
readonly SEEDS=$DISK/seeds SHARES=$DISK/shares
readonly COVERED=$DISK/covered
readonly MOUNTS=$STATE/mounts

# move_folder FROM TO
# Moves what a folder holds, with its owner and mode, and leaves the folder itself.
# It copies, since overlay filesystems cannot rename every folder.
move_folder() {
  local entries=("$1"/*) start
  cp -a "$1/." "$2/" || event broken "$1 could not be moved for a mount"
  for ((start = 0; start < ${#entries[@]}; start += 1000)); do rm -rf -- "${entries[@]:start:1000}"; done
}

# Writes the table that stands in for /proc/mounts.
write_mtab() {
  local source point type options table
  table=$(</proc/self/mounts)
  while IFS=$'\t' read -r source point type options _; do
    table+=$'\n'"${source// /\\040} ${point// /\\040} $type $options 0 0"
  done <"$MOUNTS"
  printf '%s\n' "$table" >/etc/mtab
}

# Sets `path` to the absolute form of a path. A mount point that is a link is not followed.
resolve_path() {
  path=$1
  while [[ $path == ?*/ ]]; do path=${path%/}; done
  if [[ $path == /* ]] && find_mount "$path"; then return 0; fi
  path=$(realpath -m -- "$1")
}

# Sets `mounted` to the fields of the topmost mount at exactly this point.
find_mount() {
  local fields
  mounted=()
  while IFS=$'\t' read -r -a fields; do
    if [[ ${fields[1]} == "$1" ]]; then mounted=("${fields[@]}"); fi
  done <"$MOUNTS"
  ((${#mounted[@]}))
}

# Sets `mounted` to the fields of the mount that a path lies in.
find_mount_above() {
  local path
  resolve_path "$1"
  while [[ -n $path ]] && ! find_mount "$path"; do path=${path%/*}; done
  [[ -n $path ]]
}

# Sets `live` to where the files of a folder of a share are now, if a mount has moved them.
find_live_folder() {
  local point store
  while IFS=$'\t' read -r _ point _ _ store _; do
    if [[ $1/ == "$store"/* ]]; then
      live=$point${1#"$store"}
      return 0
    fi
  done <"$MOUNTS"
  return 1
}

# seed STORE POINT
# Gives a share the files that the user has supplied for it, under its server's name or under its mount point.
seed() {
  local name
  for name in "${1#"$SHARES"}" "$2"; do
    if [[ ! -d $SEEDS$name || $(<"$SHARES/.seeded") == *"$name"$'\t'"$1"* ]]; then continue; fi
    mkdir -p "$1"
    cp -r -n "$SEEDS$name/." "$1"
    printf '%s\t%s\n' "$name" "$1" >>"$SHARES/.seeded"
  done
}

# Whether a process has its working folder or an open file in a mount.
is_busy() {
  local used
  used=$(readlink /proc/[0-9]*/cwd /proc/[0-9]*/fd/* 2>/dev/null)
  [[ $'\n'$used$'\n' == *$'\n'"$1"[/$'\n']* ]]
}

record_mount() {
  local IFS=$'\t'
  printf '%s\n' "$*" >>"$MOUNTS"
  write_mtab
}

# attach SOURCE POINT TYPE OPTIONS STORE
attach() {
  local point=$2 store=$5 covered live
  if find_live_folder "$store"; then
    mkdir -p "$live"
    attach_link "$1" "$2" "$3" "$4" "$live"
    return
  fi
  covered=$(mktemp -d "$COVERED/XXXXXX")
  (umask 022 && mkdir -p "$store")
  move_folder "$point" "$covered"
  move_folder "$store" "$point"
  record_mount "$@" "$covered"
}

# attach_link SOURCE POINT TYPE OPTIONS FOLDER
attach_link() {
  local point=$2 covered
  covered=$(mktemp -d "$COVERED/XXXXXX")
  if [[ ! $point -ef $5 ]]; then
    mv -T "$point" "$covered/entry"
    ln -s "$5" "$point"
  fi
  event linked
  record_mount "$1" "$2" "$3" "$4" link "$covered"
}

# Unmounts the topmost mount at a point.
detach() {
  local point=$1 mounted fields line kept='' target
  find_mount "$point" || return
  local store=${mounted[4]} covered=${mounted[5]}
  if [[ $store != link ]]; then
    move_folder "$point" "$store"
    move_folder "$covered" "$point"
  elif [[ -e $covered/entry ]]; then
    rm "$point"
    mv -T "$covered/entry" "$point"
  fi
  while IFS= read -r line; do
    IFS=$'\t' read -r -a fields <<<"$line"
    if [[ ${fields[5]} == "$covered" ]]; then continue; fi
    kept+=$line$'\n'
    # A bind mount outlives the mount that it was made from.
    if [[ ${fields[4]} != link || $store == link ]]; then continue; fi
    if target=$(readlink "${fields[1]}") && [[ $target/ == "$point"/* ]]; then
      ln -sfn "$store${target#"$point"}" "${fields[1]}"
    fi
  done <"$MOUNTS"
  printf '%s' "$kept" >"$MOUNTS"
  write_mtab
}

detach_all() {
  local lines index point
  mapfile -t lines <"$MOUNTS"
  for ((index = ${#lines[@]} - 1; index >= 0; index--)); do
    IFS=$'\t' read -r _ point _ <<<"${lines[index]}"
    detach "$point"
  done
}
