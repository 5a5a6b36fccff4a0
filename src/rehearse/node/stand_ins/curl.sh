# shellcheck shell=bash
# `curl`. It answers for the instance metadata service and for the files that the host has, and leaves any other
# request to the image's own curl. A fault is the answer 503, which `--retry` overcomes.

# shellcheck source=../lib/http.sh
source /.rehearsal/lib/http.sh

readonly SHORT_OPTIONS_WITH_VALUE=AbcCdDeEFHKmoPQrtTuUwxXyYz
readonly LONG_OPTIONS_WITH_VALUE=' cacert capath cert config connect-timeout connect-to continue-at cookie cookie-jar
  data data-binary data-raw data-urlencode dump-header form header interface json key limit-rate max-filesize
  max-redirs max-time noproxy output output-dir proto proto-default proto-redir proxy range referer request resolve
  retry retry-delay retry-max-time speed-limit speed-time stderr time-cond tls-max unix-socket upload-file url user
  user-agent write-out aws-sigv4 oauth2-bearer netrc-file '

retries=0 output='' output_folder='' write_out='' header_file=''
fails_on_error='' is_silent='' shows_error='' uses_remote_name='' makes_folders='' shows_headers=''

# take_option NAME [VALUE]
take_option() {
  case $1 in
    f | fail | fail-with-body) fails_on_error=yes ;;
    s | silent) is_silent=yes ;;
    S | show-error) shows_error=yes ;;
    O | remote-name) uses_remote_name=yes ;;
    I | head) method=HEAD shows_headers=yes ;;
    i | include) shows_headers=yes ;;
    D | dump-header) header_file=$2 ;;
    o | output) output=$2 ;;
    output-dir) output_folder=$2/ ;;
    create-dirs) makes_folders=yes ;;
    X | request) method=$2 ;;
    d | data* | json | F | form | T | upload-file) if [[ $method == GET ]]; then method=POST; fi ;;
    H | header) headers+=("$2") ;;
    w | write-out) write_out=$2 ;;
    retry) retries=$2 ;;
    url) urls+=("$2") ;;
    unix-socket) uses_socket=yes ;;
  esac
}

# give_up STATUS MESSAGE
give_up() {
  if [[ -z $is_silent || -n $shows_error ]]; then echo "curl: ($1) $2" >&2; fi
  exit "$1"
}

print_headers() { printf 'HTTP/1.1 %s\r\n\r\n' "$status"; }

print_response() {
  if [[ -n $shows_headers ]]; then print_headers; fi
  if [[ $method != HEAD ]]; then print_body; fi
}

print_write_out() {
  write_out=${write_out//'%{http_code}'/$status}
  printf '%b' "${write_out//'%{response_code}'/$status}"
}

respond() {
  if [[ $header_file == - ]]; then print_headers; elif [[ -n $header_file ]]; then print_headers >"$header_file"; fi
  if ((status >= 400)) && [[ -n $fails_on_error ]]; then
    print_write_out
    give_up 22 "The requested URL returned error: $status"
  fi
  if [[ -n $uses_remote_name ]]; then output=${step_name##*/}; fi
  if [[ -z $output || $output == - ]]; then
    print_response
  else
    if [[ -n $makes_folders ]]; then command -p mkdir -p "$(command -p dirname "$output_folder$output")"; fi
    { print_response >"$output_folder$output"; } 2>/dev/null || give_up 23 'Failure writing output to destination'
  fi
  print_write_out
  if ((status == 200)); then step_succeeded "$kind" "$step_name"; fi
  exit 0
}

read_request "$@"
has_valid_host || give_up 6 "the host of $step_name has no address"

while step_fails "$kind" "$step_name"; do
  error_page 503 'Service Unavailable'
  if ((retries-- <= 0)); then respond; fi
done

if [[ $kind == metadata ]]; then
  answer_metadata "$method" "$step_name" "${headers[@]}"
elif ! answer_download; then
  download_really '5 6 7 28' "$@"
fi
respond
