# shellcheck shell=bash
# `mount` and `umount`, for network filesystems, tmpfs and bind mounts.

# shellcheck source=../lib/mounts.sh
source /.rehearsal/lib/mounts.sh

readonly OTHER_TYPES='^(fuse.*|ceph|glusterfs|wekafs|panfs|s3files|quobyte|pvfs2)$'

# Sets `store` to where a share's files are kept. EFS and FSx have several names for one filesystem, so its id counts.
store_of() {
  local server=$1
  if [[ $server == fs-* ]]; then server=${server%%.*}; fi
  store=$SHARES/$server$(realpath -m -s "/$2")
  store=${store%/}
}

# mount_share SOURCE POINT TYPE OPTIONS
mount_share() {
  local source=$1 point=$2 type=$3 server=${1%%:*} folder=/ shown=$1 shown_type=nfs4 store address mounted
  if [[ $source == *:* ]]; then folder=${source##*:}; fi
  if [[ $type == lustre ]]; then
    [[ $source == ?*@?*:/?* ]] || fail 22 "mount.lustre: $source is not of the form HOST@tcp:/NAME"
    server=${server%%@*}
    address_of "$server"
    shown=$address@${source#*@} shown_type=lustre
  elif [[ $type == efs ]]; then
    shown=127.0.0.1:$folder
  elif [[ $source != ?*:* ]]; then
    fail 32 "mount.$type: remote share not in 'host:dir' format"
  fi
  resolves "$server" || fail 32 "mount.$type: Failed to resolve server $server"
  note_if_lacking "mount.$type"
  store_of "$server" "$folder"
  if find_mount "$point" && [[ ${mounted[0]} == "$shown" ]]; then
    # The helpers for NFS and EFS take this for a success.
    if [[ $type == lustre ]]; then
      fail 17 "mount.lustre: according to /etc/mtab $shown is already mounted on $point"
    fi
    return 0
  fi
  if step_fails mount "$source"; then fail 32 "mount.$type: Connection timed out"; fi
  seed "$store" "$point"
  event share "$point"
  attach "$shown" "$point" "$shown_type" "$4" "$store"
  step_succeeded mount "$source"
}

# mount_one SOURCE POINT TYPE OPTIONS
mount_one() {
  local source=$1 type=${3:-auto} options=rw${4:+,$4} path mounted
  ((EUID == 0)) || fail 32 "mount: $2: must be superuser to use mount."
  [[ -e $2 ]] || fail 32 "mount: $2: mount point does not exist."
  resolve_path "$2"
  if [[ $options, == *,remount,* ]]; then
    "$ROOT/bin/mountpoint" -q "$path" || fail 32 "mount: $path: mount point not mounted or bad option."
    return 0
  fi
  case $path/ in
    // | /usr/ | /usr/bin/ | /usr/local/ | /usr/lib*/ | /etc/ | /dev/* | /proc/* | /sys/* | "$ROOT"/*)
      unavailable "a mount on $path" 32
      ;;
  esac
  if [[ $options, == *,bind,* || $options, == *,rbind,* ]]; then
    [[ -e $source ]] || fail 32 "mount: $path: special device $source does not exist."
    find_mount_above "$source" || mounted=(/dev/root '' ext4)
    attach_link "${mounted[0]}" "$path" "${mounted[2]}" "$options" "$(realpath "$source")"
    return
  fi
  [[ -d $path ]] || fail 32 "mount: $path: mount point is not a directory."
  if [[ $type == auto && $source == ?*:/* ]]; then type=nfs; fi
  case $type in
    nfs | nfs4 | efs | lustre) mount_share "$source" "$path" "$type" "$options" ;;
    tmpfs | ramfs | hugetlbfs)
      attach "$source" "$path" "$type" "$options" "$(mktemp -d "$COVERED/XXXXXX")"
      if [[ $options =~ ,mode=([0-7]+) ]]; then chmod "${BASH_REMATCH[1]}" "$path"; else chmod 1777 "$path"; fi
      ;;
    *)
      [[ -n $source ]] || fail 32 "mount: $path: special device does not exist."
      if [[ $source == ?*:/* && ! $type =~ $OTHER_TYPES ]] && ! find_real "mount.$type"; then
        fail 32 "mount: $path: unknown filesystem type '$type'."
      fi
      unavailable "the mount of $source (type $type)" 32
      ;;
  esac
}

# systemd mounts a folder before those within it, and a share before a bind mount of it. `mount -a` goes by the file.
fstab_in_order() {
  local line binds=()
  if [[ -z $is_boot ]]; then exec cat /etc/fstab; fi
  while IFS= read -r line; do
    if [[ $line =~ [[:space:],]r?bind([[:space:],]|$) ]]; then binds+=("$line"); else printf '%s\n' "$line"; fi
  done < <(LC_ALL=C sort -s -b -k 2,2 /etc/fstab)
  printf '%s\n' "${binds[@]}"
}

# Mounts each line of fstab that is not mounted yet, if it has one of these types. It tells the host of each line
# that fails.
mount_all() {
  local line source point type options status=0 mounted said
  while IFS= read -r line || [[ -n $line ]]; do
    read -r source point type options _ <<<"$line"
    point=${point%/}
    # The image's own lines are for disks that a node has mounted long before.
    if [[ $source == '#'* || $point != /* || $type == swap || $(<"$STATE/fstab") == *"$line"* ]]; then continue; fi
    if [[ ,$options, == *,noauto,* && (-z $is_boot || $options != *x-systemd.automount*) ]]; then continue; fi
    if [[ -n $1 && ,$1, != *,$type,* ]] || find_mount "$point"; then continue; fi
    if [[ -n $is_boot ]]; then mkdir -p "$point"; fi
    if ! said=$(mount_one "$source" "$point" "$type" "$options" 2>&1); then
      status=32
      echo "$said" >&2
      event fstab-fails "$line" "$said"
    fi
  done < <(fstab_in_order)
  exit "$status"
}

mount_from_fstab() {
  local source point type options
  while read -r source point type options _ || [[ -n $source ]]; do
    if [[ $source != '#'* && -n $point && (${point%/} == "${1%/}" || $source == "$1") ]]; then
      mount_one "$source" "$point" "$type" "$options${2:+,$2}"
      return
    fi
  done </etc/fstab
  fail 1 "mount: $1: can't find in /etc/fstab."
}

list_mounts() {
  local source point type options
  while read -r source point type options _; do
    if [[ -z $1 || ,${1/nfs/nfs4},$1, == *,$type,* ]]; then
      printf '%b on %b type %s (%s)\n' "$source" "$point" "$type" "$options"
    fi
  done </etc/mtab
}

play_mount() {
  local type='' options='' wants_all='' is_boot='' makes_folder='' words=()
  while (($#)); do
    case $1 in
      -t | --types) type=$2 && shift ;;
      -o | --options) options+=${options:+,}$2 && shift ;;
      -t?*) type=${1#-t} ;;
      -o?*) options+=${options:+,}${1#-o} ;;
      --types=*) type=${1#*=} ;;
      --options=*) options+=${options:+,}${1#*=} ;;
      -a | --all) wants_all=yes ;;
      --at-boot) wants_all=yes is_boot=yes ;;
      -B | --bind | -R | --rbind) options+=${options:+,}bind ;;
      -m | --mkdir) makes_folder=yes ;;
      -v | --verbose | -n | -l | -r | --read-only | -w | --rw | -s | --source | --target | --) ;;
      --make-*) exit 0 ;;
      -[avn]?*) set -- "$1" "${1:0:2}" "-${1:2}" "${@:2}" ;;
      -*) unavailable "\`mount $1\`" ;;
      *) words+=("$1") ;;
    esac
    shift
  done
  if [[ -n $wants_all ]]; then mount_all "$type"; fi
  if [[ -n $makes_folder ]]; then mkdir -p "${words[-1]}"; fi
  case ${#words[@]}:,$options, in
    0:*) list_mounts "$type" ;;
    1:*,remount,*) mount_one '' "${words[0]}" '' "$options" ;;
    1:*) mount_from_fstab "${words[0]}" "$options" ;;
    2:*) mount_one "${words[0]}" "${words[1]}" "$type" "$options" ;;
    *) fail 1 'mount: bad usage' ;;
  esac
}

play_umount() {
  local word path status=0 is_lazy='' mounted
  for word; do
    case $word in
      -l | -lf | -fl | --lazy) is_lazy=yes && continue ;;
      -f | -v | -R | --force | --recursive | --) continue ;;
      -*) unavailable "\`umount $word\`" ;;
    esac
    resolve_path "$word"
    if [[ -z $is_lazy ]] && find_mount "$path" && is_busy "$path"; then
      echo "umount: $word: target is busy." >&2
      status=32
    elif ! detach "$path"; then
      echo "umount: $word: not mounted." >&2
      status=32
    fi
  done
  exit "$status"
}

case $COMMAND in
  mount) play_mount "$@" ;;
  umount) play_umount "$@" ;;
  *) play_mount -t "${COMMAND#mount.}" "$@" ;;
esac
