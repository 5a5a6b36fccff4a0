# shellcheck shell=bash
# `modprobe`, `rmmod`, `lsmod`, `modinfo`, `depmod` and `sysctl`. They keep a list, and change nothing in the kernel.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh
PATH=$SYSTEM_PATH
shopt -s nullglob globstar

# Whether the image has this module, or it is one that images for HPC nodes usually have.
is_known_module() {
  case $1 in
    lustre | lnet | ksocklnd | kefalnd | nfs | nfsv3 | nfsv4 | sunrpc | nvidia | nvidia_* | gdrdrv | efa | efa_* | \
      ib_* | rdma_* | overlay | br_netfilter | fuse | loop | squashfs | msr | nvme* | raid0 | dm_* | xfs)
      return 0
      ;;
  esac
  local file
  for file in /lib/modules/**/*.ko*; do
    file=${file##*/}
    if [[ ${file//-/_} == "$1".ko* ]]; then return 0; fi
  done
  return 1
}

load() {
  local module=${1//-/_}
  require_root
  is_known_module "$module" || unavailable "the kernel module $1, which the image lacks"
  event played "the kernel module \`$module\`"
  : >"$STATE/modules/$module"
}

play_modprobe() {
  local word removes='' file
  if [[ $1 == --at-boot ]]; then
    for file in /etc/modules-load.d/*.conf; do
      while read -r word _; do if [[ $word == [a-z]* ]]; then (load "$word"); fi; done <"$file"
    done
    return 0
  fi
  for word; do
    case $word in
      -r | --remove) removes=yes ;;
      -* | *=*) ;;
      *) if [[ -n $removes ]]; then rm -f "$STATE/modules/${word//-/_}"; else load "$word"; fi ;;
    esac
  done
}

play_rmmod() { play_modprobe -r "$@"; }

play_depmod() { :; }

play_modinfo() {
  local module=${!#}
  is_known_module "${module//-/_}" || unavailable "the kernel module $module, which the image lacks"
  event played "the kernel module \`$module\`"
  echo "name: $module"
}

play_lsmod() {
  local file
  echo 'Module                  Size  Used by'
  for file in "$STATE"/modules/*; do printf '%-20s 65536  0\n' "${file##*/}"; done
}

# A container does not see the settings that all networks share, nor those of a module.
is_known_setting() {
  case $1 in
    net.core.[rw]mem_max | net.core.[rw]mem_default | net.core.netdev_max_backlog | net.core.netdev_budget* | \
      net.core.optmem_max | net.core.busy_poll | net.core.busy_read | net.core.default_qdisc | net.core.bpf_jit_* | \
      net.ipv4.tcp_mem | net.ipv4.udp_mem | net.ipv4.tcp_low_latency | net.ipv4.tcp_max_orphans | \
      net.ipv[46].neigh.default.* | net.ipv4.route.* | net.bridge.* | net.netfilter.* | sunrpc.* | lnet.*) ;;
    *) [[ -e /proc/sys/${1//.//} ]] ;;
  esac
}

# set_value KEY=VALUE
# Fails for a key that is not known. A value that the kernel would refuse sets `status`.
set_value() {
  local key value current
  require_root
  read -r key <<<"${1%%=*}"
  read -r value <<<"${1#*=}"
  key=${key//\//.}
  { read -r current <"/proc/sys/${key//.//}"; } 2>/dev/null
  if [[ $current =~ ^-?[0-9]+$ && ! $value =~ ^\"?-?[0-9] ]]; then
    echo "sysctl: setting key \"$key\": Invalid argument" >&2
    status=255
    return 0
  fi
  event played 'the values that sysctl sets'
  echo "$value" >"$STATE/sysctl/${key#-}"
  echo "$key = $value"
  [[ $key == -* ]] || is_known_setting "$key"
}

# apply_file FILE strict|lenient
apply_file() {
  local line
  [[ -f $1 ]] || fail 255 "sysctl: cannot open \"$1\": No such file or directory"
  while read -r line || [[ -n $line ]]; do
    if [[ $line != *=* || $line == [\#\;]* ]]; then continue; fi
    set_value "$line" || [[ $2 == lenient ]] ||
      unavailable "the kernel setting ${line%%=*}, which this machine lacks" 255
  done <"$1"
}

print_value() {
  local file=$STATE/sysctl/$1
  [[ -f $file ]] || file=/proc/sys/${1//.//}
  [[ -f $file ]] || unavailable "the kernel setting $1, which this machine lacks" 255
  if [[ -n $omits_name ]]; then cat "$file"; else echo "$1 = $(<"$file")"; fi
}

play_sysctl() {
  local word words=() omits_name='' loads_files='' strictness=strict file status=0
  for word; do
    case $word in
      --system) for file in /etc/sysctl.d/*.conf /etc/sysctl.con[f]; do apply_file "$file" lenient; done ;;
      -a | --all) exec_real sysctl "$@" ;;
      --load=*) loads_files=yes && words+=("${word#*=}") ;;
      --load) loads_files=yes ;;
      --*) ;;
      -*)
        if [[ $word == *q* ]]; then exec >/dev/null; fi
        if [[ $word == *n* ]]; then omits_name=yes; fi
        if [[ $word == *p* ]]; then loads_files=yes; fi
        if [[ $word == *e* ]]; then strictness=lenient; fi
        ;;
      *) words+=("$word") ;;
    esac
  done
  if [[ -n $loads_files && ${#words[@]} == 0 ]]; then words=(/etc/sysctl.con[f]); fi
  for word in "${words[@]}"; do
    if [[ -n $loads_files ]]; then
      apply_file "$word" "$strictness"
    elif [[ $word != *=* ]]; then
      print_value "$word"
    else
      set_value "$word" || [[ $strictness == lenient ]] ||
        unavailable "the kernel setting ${word%%=*}, which this machine lacks" 255
    fi
  done
  exit "$status"
}

"play_$COMMAND" "$@"
