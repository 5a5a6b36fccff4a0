# shellcheck shell=bash
# Lists what is shared, and the node's own files that its first boot wrote, so that the host can see what an action
# changes.

# shellcheck source=mounts.sh
source /.rehearsal/lib/mounts.sh
shopt -s globstar

readonly MOST_SHARED_ENTRIES=20000
readonly MOST_TEXTS=2000
readonly MOST_TEXT_BYTES=65536

# Sets `text` to what a small text file holds. It fails for any other file.
read_text() {
  [[ -f $1 && ! -L $1 ]] || return 1
  # `read` succeeds only if it meets a NUL or the limit before the end.
  ! IFS= read -r -d '' -n "$MOST_TEXT_BYTES" text <"$1"
}

# watch_written_files PATH...
# Remembers which files have been written since the node started: in the usual places for settings, and at or in these
# paths.
watch_written_files() {
  local path named=()
  for path; do
    case ${path%/}/ in
      / | /usr/ | /usr/*bin/ | /usr/lib*/ | /*bin/ | /lib*/) ;;
      *) named+=("$path" "$path"/*) ;;
    esac
  done
  watched=()
  for path in /etc/** /usr/local/etc/** /var/spool/cron/** /root/{,.ssh/}* /home/*/{,.ssh/}* "${named[@]}"; do
    if [[ ! $path -ot $STATE/started && -f $path && $path != /etc/mtab ]]; then watched+=("$path"); fi
  done
}

list_watched_files() {
  local path text mounted
  for path in "${watched[@]}"; do
    if read_text "$path" && ! find_mount_above "$path"; then event file "$path" "$text"; fi
  done
}

list_shares() {
  local point store start paths=("$SHARES"/**) path text texts=0 type mode owner modified size
  while IFS=$'\t' read -r _ point _ _ store _; do
    if [[ $store == "$SHARES"/* ]]; then
      event mounted "$point" "$store"
      paths+=("$point"/**)
    fi
  done <"$MOUNTS"
  while IFS=$'\t' read -r path store; do event seeded "$path" "$store"; done <"$SHARES/.seeded"
  if ((${#paths[@]} > MOST_SHARED_ENTRIES)); then event cut; fi
  for ((start = 0; start < ${#paths[@]} && start < MOST_SHARED_ENTRIES; start += 1000)); do
    while IFS=$'\t' read -r -d '' type mode owner modified size path; do
      if ((texts < MOST_TEXTS)) && { read_text "$path" || { [[ -L $path ]] && text=$(readlink "$path"); }; }; then
        ((++texts))
        event shared "$path" "$type" "$mode" "$owner" "$modified" "$size" "$text"
      else
        event shared "$path" "$type" "$mode" "$owner" "$modified" "$size"
      fi
    done < <(real stat --printf '%F\t%a\t%u:%g\t%y\t%s\t%n\0' -- "${paths[@]:start:1000}")
  done
}

# Does what an administrator might between two boots. Whether the group may read a folder is a change that takes
# nothing from its owner or from other users. The files count as edited, so that a copy of an older one shows.
change_what_is_shared() {
  local path folders=() files=() start mode
  for path in "$SHARES"/**; do
    if [[ -L $path ]]; then continue; fi
    if [[ -d $path ]]; then folders+=("$path"); else files+=("$path"); fi
  done
  for ((start = 0; start < ${#files[@]}; start += 1000)); do real touch -c -- "${files[@]:start:1000}"; done
  for ((start = 0; start < ${#folders[@]}; start += 1000)); do
    local readable=() unreadable=()
    while IFS=$'\t' read -r -d '' mode path; do
      if ((8#$mode & 8#040)); then readable+=("$path"); else unreadable+=("$path"); fi
    done < <(real stat --printf '%a\t%n\0' -- "${folders[@]:start:1000}")
    if ((${#readable[@]})); then chmod g-r -- "${readable[@]}"; fi
    if ((${#unreadable[@]})); then chmod g+r -- "${unreadable[@]}"; fi
  done
}
