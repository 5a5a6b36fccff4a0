# shellcheck shell=bash
# `getent hosts`, `host`, `dig` and `nslookup`. Any name that could exist has a made-up address, unless the node or
# its network knows a real one.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh

words=()
for word; do
  case $word in
    -* | +* | @* | A) ;;
    *) words+=("$word") ;;
  esac
done

name=${words[0]}
if [[ $COMMAND == getent ]]; then
  case ${words[0]} in
    hosts | ahosts | ahostsv4) name=${words[1]} ;;
    *) exec_real getent "$@" ;;
  esac
  ((${#words[@]} == 2)) || exec_real getent "$@"
elif ((${#words[@]} != 1)); then
  exec_real "$COMMAND" "$@"
fi

not_found() {
  case $COMMAND in
    getent) exit 2 ;;
    dig) exit 0 ;;
    *) fail 1 "Host $name not found: 3(NXDOMAIN)" ;;
  esac
}

is_host_name "$name" || not_found
for known in $(</etc/hosts); do
  if [[ $COMMAND == getent && $known == "$name" ]]; then exec_real getent --service files "$@"; fi
done
if step_fails dns "$name"; then not_found; fi
step_succeeded dns "$name"
if [[ $HAS_NETWORK == yes && $name != fs-* ]] && output=$(real "$COMMAND" "$@" 2>/dev/null) && [[ -n $output ]]; then
  echo "$output"
  exit 0
fi

address_of "$name"
case $COMMAND:$* in
  getent:*ahosts*) printf '%-15s STREAM %s\n%-15s DGRAM\n%-15s RAW\n' "$address" "$name" "$address" "$address" ;;
  getent:*) printf '%-15s %s\n' "$address" "$name" ;;
  dig:*+short*) echo "$address" ;;
  dig:*) printf ';; ANSWER SECTION:\n%s.\t60\tIN\tA\t%s\n' "$name" "$address" ;;
  host:*) echo "$name has address $address" ;;
  *) printf 'Name:\t%s\nAddress: %s\n' "$name" "$address" ;;
esac
