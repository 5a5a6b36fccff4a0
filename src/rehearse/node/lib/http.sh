# shellcheck shell=bash
# The requests that curl and wget answer by themselves: the instance metadata service, and files that the host has.
# shellcheck disable=SC2034 # The callers read `status`, `body` and `body_file`.

# shellcheck source=common.sh
source /.rehearsal/lib/common.sh

readonly METADATA_TOKEN=AQAEARehearsalMetadataToken==

urls=() headers=() method=GET uses_socket=''

# Sets `kind` to metadata, local or download, and `step_name` to the URL without its query.
classify_url() {
  local rest=${1#*://}
  local host=${rest%%[/?#]*}
  host=${host##*@}
  step_name=${1%%[?#]*}
  case $host in
    169.254.169.254 | 169.254.169.254:* | '[fd00:ec2::254]'* | instance-data | instance-data.*)
      kind=metadata
      step_name=${rest%%[?#]*}
      step_name=${step_name#"$host"}
      ;;
    '' | localhost | localhost:* | 127.* | '[::1]'* | 0.0.0.0* | "$HOSTNAME" | "$HOSTNAME":*) kind=local ;;
    *) kind=download ;;
  esac
}

# Calls the stand-in's `take_option NAME VALUE` for each option, and adds each other word to `urls`.
parse_command_line() {
  local word letters
  while (($#)); do
    word=$1
    shift
    case $word in
      --*=*)
        word=${word#--}
        take_option "${word%%=*}" "${word#*=}"
        ;;
      --*)
        take_option "${word#--}" "$1"
        if [[ $LONG_OPTIONS_WITH_VALUE == *[[:space:]]"${word#--}"[[:space:]]* ]]; then shift; fi
        ;;
      -?*)
        letters=${word#-}
        while [[ -n $letters && $SHORT_OPTIONS_WITH_VALUE != *"${letters:0:1}"* ]]; do
          take_option "${letters:0:1}"
          letters=${letters:1}
        done
        case $letters in
          ?) take_option "$letters" "$1" && shift ;;
          ??*) take_option "${letters:0:1}" "${letters:1}" ;;
        esac
        ;;
      *) urls+=("$word") ;;
    esac
  done
}

# Sets `url`, `kind` and `step_name` from a command line. What stays within the node is left to the real command.
read_request() {
  parse_command_line "$@"
  for url in "${urls[@]}"; do
    classify_url "$url"
    if [[ $kind == metadata ]] && ((${#urls[@]} > 1)); then
      unavailable "several metadata requests in one call of $COMMAND"
    fi
  done
  if ((${#urls[@]} == 0)) || [[ $kind == local || -n $uses_socket ]]; then exec_real "$COMMAND" "$@"; fi
  note_if_lacking "$COMMAND"
  if [[ " $* " != *' -- '* ]]; then check_options "$@"; fi
}

# download_really STATUSES ARGUMENT...
# Ends with the real command. The statuses are those with which it says that it could not reach the server.
download_really() {
  [[ $HAS_NETWORK == yes ]] || unavailable "the download of $step_name, with no network" "${1##* }"
  real "$COMMAND" "${@:2}"
  local code=$?
  if ((code == 0)); then
    step_succeeded download "$step_name"
  elif [[ " $1 " == *" $code "* ]]; then
    event unavailable "the download of $step_name, which the network does not reach"
  fi
  exit "$code"
}

# Whether a download's host could be found in DNS at all.
has_valid_host() {
  local host=${url#*://}
  host=${host%%[/?#]*}
  host=${host##*@}
  [[ $host == '['* ]] || resolves "${host%:*}"
}

# error_page STATUS TITLE
error_page() {
  status=$1
  body_file=
  body="<html>
 <head><title>$1 - $2</title></head>
 <body><h1>$1 - $2</h1></body>
</html>
"
}

print_body() {
  if [[ -n $body_file ]]; then command -p cat "$body_file"; else printf '%s' "$body"; fi
}

# Sets `status` and `body_file` for a download that the host has, or knows to be missing. It fails for any other.
answer_download() {
  local answer answer_file
  if ((${#urls[@]} > 1)) || [[ $method != GET && $method != HEAD ]]; then return 1; fi
  ask url "$url"
  case $answer in
    found) status=200 body_file=$answer_file ;;
    missing)
      error_page 404 'Not Found'
      if [[ $method == GET ]]; then step_refused download "$step_name"; fi
      ;;
    *) return 1 ;;
  esac
}

# answer_metadata METHOD PATH HEADER...
# Sets `status` and `body` as the instance metadata service would. No request is sent.
answer_metadata() {
  local method=$1 path=$2 header token='' has_lifetime=''
  for header in "${@:3}"; do
    case ${header,,} in
      x-aws-ec2-metadata-token-ttl-seconds:*[0-9]*) has_lifetime=yes ;;
      x-aws-ec2-metadata-token:*) read -r token <<<"${header#*:}" ;;
    esac
  done
  status=200 body_file=
  while [[ $path == *//* ]]; do path=${path//\/\//\/}; done
  path=${path%/}
  # Every version of the interface is taken to be the latest.
  path=${path#/*/}
  if [[ $path == api/token ]]; then
    body=$METADATA_TOKEN
    if [[ $method != PUT ]]; then
      error_page 405 'Method Not Allowed'
    elif [[ -z $has_lifetime ]]; then
      error_page 400 'Bad Request'
    fi
  elif [[ -n $token && $token != "$METADATA_TOKEN" ]] || [[ -z $token && $METADATA_TOKENS == required ]]; then
    error_page 401 Unauthorized
    step_refused metadata "$2"
  else
    if [[ -z $token && $METADATA_TOKENS != optional ]]; then event no-token; fi
    metadata_value "$path" || error_page 404 'Not Found'
  fi
}

# Sets `body`. It fails for a path that an instance does not have.
metadata_value() {
  local instance=i-0123456789abcdef$NODE_NUMBER address=192.0.2.1$NODE_NUMBER mac=02:00:00:00:00:0$NODE_NUMBER
  local zone=${NODE_REGION}a type=c6i.xlarge image=ami-0123456789abcdef0
  case ${1#meta-data/} in
    '' | /latest | meta-data) body=$'ami-id\ninstance-id\ninstance-type\nlocal-ipv4\nmac\nplacement/\nservices/' ;;
    ami-id) body=$image ;;
    ami-launch-index) body=0 ;;
    hostname | local-hostname) body=$HOSTNAME.$NODE_REGION.compute.internal ;;
    instance-id) body=$instance ;;
    instance-life-cycle) body=on-demand ;;
    instance-type) body=$type ;;
    local-ipv4 | network/interfaces/macs/*/local-ipv4s) body=$address ;;
    mac) body=$mac ;;
    network/interfaces/macs) body=$mac/ ;;
    network/interfaces/macs/*/device-number) body=0 ;;
    network/interfaces/macs/*/subnet-id) body=subnet-0123456789abcdef0 ;;
    network/interfaces/macs/*/vpc-id) body=vpc-0123456789abcdef0 ;;
    network/interfaces/macs/*/*-ipv4-cidr-block) body=192.0.2.0/24 ;;
    placement/availability-zone) body=$zone ;;
    placement/availability-zone-id) body=use1-az1 ;;
    placement/region) body=$NODE_REGION ;;
    services/domain) body=$NODE_DOMAIN ;;
    services/partition) body=$NODE_PARTITION ;;
    iam/security-credentials) body=node-role ;;
    iam/security-credentials/node-role)
      body='{
  "Code" : "Success",
  "Type" : "AWS-HMAC",
  "AccessKeyId" : "REHEARSALACCESSKEYID",
  "SecretAccessKey" : "RehearsalSecret0",
  "Token" : "RehearsalSecret0",
  "Expiration" : "2100-01-01T00:00:00Z"
}'
      ;;
    dynamic/instance-identity/document)
      body="{
  \"accountId\" : \"$NODE_ACCOUNT\",
  \"architecture\" : \"${HOSTTYPE/aarch64/arm64}\",
  \"availabilityZone\" : \"$zone\",
  \"imageId\" : \"$image\",
  \"instanceId\" : \"$instance\",
  \"instanceType\" : \"$type\",
  \"privateIp\" : \"$address\",
  \"region\" : \"$NODE_REGION\"
}"
      ;;
    user-data | dynamic* | autoscaling* | block-device-mapping* | events* | iam | iam/info | identity-credentials* | \
      instance-action | ipv6 | metrics* | network* | placement | placement/group-name | placement/host-id | \
      placement/partition-number | product-codes | profile | public-* | reservation-id | security-groups | services | \
      system | tags*)
      unavailable "the instance metadata at $1" 22
      ;;
    *) return 1 ;;
  esac
}
