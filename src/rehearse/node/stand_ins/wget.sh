# shellcheck shell=bash
# `wget`, which answers as the stand-in for curl does. A fault is a connection that times out, which wget overcomes
# unless it is told to try only once.

# shellcheck source=../lib/http.sh
source /.rehearsal/lib/http.sh

readonly SHORT_OPTIONS_WITH_VALUE=aABDeiIloOPQRtTUwX
readonly LONG_OPTIONS_WITH_VALUE=' append-output ca-certificate connect-timeout directory-prefix execute header
  input-file method output-document output-file password post-data progress read-timeout timeout tries user
  user-agent wait waitretry '

tries=20 output='' folder=. is_quiet=''

# take_option NAME [VALUE]
take_option() {
  case $1 in
    q | quiet) is_quiet=yes ;;
    O | output-document) output=$2 ;;
    P | directory-prefix) folder=$2 ;;
    t | tries) tries=$2 ;;
    header) headers+=("$2") ;;
    method) method=$2 ;;
    spider) method=HEAD ;;
    post-data) method=POST ;;
  esac
}

# give_up STATUS MESSAGE
give_up() {
  if [[ -z $is_quiet ]]; then echo "wget: $2" >&2; fi
  exit "$1"
}

read_request "$@"
# wget empties the file before it asks for anything.
if [[ -n $output && $output != - ]]; then
  { : >"$output"; } 2>/dev/null || give_up 1 "$output: No such file or directory"
fi
has_valid_host || give_up 4 "unable to resolve the host of $step_name"

if step_fails "$kind" "$step_name"; then
  if [[ $tries == 1 ]] || step_fails "$kind" "$step_name"; then give_up 4 'Connection timed out. Giving up.'; fi
fi

if [[ $kind == metadata ]]; then
  answer_metadata "$method" "$step_name" "${headers[@]}"
elif ! answer_download; then
  download_really 4 "$@"
fi
if ((status == 401)); then give_up 6 'Username/Password Authentication Failed.'; fi
if ((status != 200)); then give_up 8 "ERROR $status."; fi

if [[ $method == HEAD ]]; then
  :
elif [[ $output == - ]]; then
  print_body
else
  command -p mkdir -p "$folder"
  print_body >"${output:-$folder/${step_name##*/}}" || give_up 3 'cannot write the file'
fi
step_succeeded "$kind" "$step_name"
