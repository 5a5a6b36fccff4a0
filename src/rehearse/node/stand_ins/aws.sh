# shellcheck shell=bash
# `aws`: downloads from the manifest, reads of secrets and parameters, and a few calls whose answer nobody reads.
# The image's own AWS CLI is never run, and no request is sent.

# shellcheck source=../lib/common.sh
source /.rehearsal/lib/common.sh
PATH=$SYSTEM_PATH

readonly KNOWN_OPTIONS=' bucket cli-connect-timeout cli-read-timeout debug delete description dimensions exact-timestamps
  exclude include key key-id metric-data metric-name name names namespace no-cli-pager no-paginate no-progress
  no-sign-request only-show-errors output overwrite query quiet recursive region resources secret-id size-only tags
  tier type unit value version version-id version-stage with-decryption no-with-decryption '

words=()
declare -A options
while (($#)); do
  case $1 in
    --*=*) options[${1%%=*}]=${1#*=} ;;
    --recursive | --quiet | --only-show-errors | --no-* | --with-decryption | --overwrite | --delete | \
      --exact-timestamps | --size-only | --debug | --version)
      options[$1]=yes
      ;;
    --*)
      [[ $# -gt 1 && $2 != --* ]] || [[ $1 != --region && $1 != --name && $1 != --secret-id ]] ||
        fail 252 "aws: error: argument $1: expected one argument"
      options[$1]=$2
      shift
      ;;
    *) words+=("$1") ;;
  esac
  shift
done
call="${words[0]} ${words[1]}"

json_string() {
  local text=${1//\\/\\\\}
  text=${text//\"/\\\"}
  printf '"%s"' "${text//$'\n'/\\n}"
}

# print_result DOCUMENT VALUE QUERY...
# Prints the value if --query is one of those that select it, and the whole document if there is no query.
print_result() {
  local query
  if [[ -z ${options[--query]} && ${options[--output]:-json} == json ]]; then
    printf '%s\n' "$1"
    return
  fi
  for query in "${@:3}"; do
    if [[ ${options[--query]} != "$query" ]]; then continue; fi
    if [[ ${options[--output]} == text ]]; then printf '%s\n' "$2"; else printf '%s\n' "$(json_string "$2")"; fi
    return
  done
  unavailable "this --query and --output of \`aws $call\`" 255
}

# reach STEP
# Ends the command if a fault keeps it from AWS. The AWS CLI tries again by itself.
reach() {
  if step_fails download "$1" && step_fails download "$1"; then
    fail 1 'fatal error: Could not connect to the endpoint URL'
  fi
}

# read_value secret|parameter NAME
read_value() {
  [[ -n $2 ]] || fail 252 "Parameter validation failed: the name that \`aws $call\` is given is empty"
  reach "the $1 $2"
  ask "$1" "$2"
  value=$(<"$answer_file")
  step_succeeded download "the $1 $2"
}

read_parameter() {
  if [[ -n ${options[--with-decryption]} ]]; then read_value secret "$1"; else read_value parameter "$1"; fi
  printf -v parameter '{\n        "Name": %s,\n        "Value": %s\n    }' \
    "$(json_string "$1")" "$(json_string "$value")"
}

# download URL FILE
download() {
  reach "$1"
  ask url "$1"
  case $answer in
    missing)
      step_refused download "$1"
      fail 1 "fatal error: An error occurred (404) when calling the HeadObject operation: $1 is not published"
      ;;
    unknown) unavailable "the download of $1, which is not in the manifest" ;;
  esac
  if [[ $2 == - ]]; then
    cat "$answer_file"
  else
    mkdir -p "$(dirname "$2")" && cat "$answer_file" >"$2" || exit 1
  fi
  step_succeeded download "$1"
}

# Sets `keys` to the rest of each published URL that starts with this one.
list_keys() {
  ask list "$1"
  [[ $answer == found ]] || unavailable "the listing of $1, which is not in the manifest"
  mapfile -t keys <"$answer_file"
}

copy_from_s3() {
  local from=${words[2]} to=${words[3]} key keys
  ((${#words[@]} == 4)) || fail 252 "aws: error: \`aws $call\` takes a source and a destination"
  [[ $from == s3://* && $to != s3://* ]] || unavailable "an upload to S3"
  [[ -z ${options[--exclude]}${options[--include]} ]] || unavailable "the filters of \`aws $call\`"
  if [[ $call == 's3 sync' || -n ${options[--recursive]} ]]; then
    list_keys "${from%/}/"
    for key in "${keys[@]}"; do download "${from%/}/$key" "$to/$key"; done
  elif [[ -d $to || $to == */ ]]; then
    download "$from" "$to/${from##*/}"
  else
    download "$from" "$to"
  fi
}

note_if_lacking aws
for option in "${!options[@]}"; do
  [[ $KNOWN_OPTIONS == *[[:space:]]"${option#--}"[[:space:]]* ]] || unavailable "the option $option of \`aws $call\`" 252
done
if [[ -n ${options[--region]+given} && ! ${options[--region]} =~ ^[a-z]+(-[a-z]+)+-[0-9]+$ ]]; then
  fail 255 "Provided region_name '${options[--region]}' doesn't match a supported format."
fi
case $call in
  ' ') echo 'aws-cli/2.0.0 (a stand-in)' ;;
  's3 cp' | 's3 sync') copy_from_s3 ;;
  's3api get-object')
    [[ -z ${options[--version-id]} ]] || unavailable 'the download of one version of an object'
    download "s3://${options[--bucket]}/${options[--key]}" "${words[2]}"
    echo '{}'
    ;;
  'secretsmanager get-secret-value')
    read_value secret "${options[--secret-id]}"
    print_result "$(printf '{\n    "SecretString": %s\n}' "$(json_string "$value")")" "$value" SecretString
    ;;
  'ssm get-parameter')
    read_parameter "${options[--name]}"
    print_result "$(printf '{\n    "Parameter": %s\n}' "$parameter")" "$value" Parameter.Value
    ;;
  'ssm get-parameters')
    ((${#words[@]} == 2)) || unavailable 'a read of several parameters at once' 255
    read_parameter "${options[--names]:-${options[--name]}}"
    print_result "$(printf '{\n    "Parameters": [%s]\n}' "$parameter")" "$value" 'Parameters[0].Value'
    ;;
  'sts get-caller-identity') print_result "{\"Account\": \"$NODE_ACCOUNT\"}" "$NODE_ACCOUNT" Account ;;
  'ec2 create-tags' | 'ssm put-parameter' | 'cloudwatch put-metric-data' | 'configure set') event played "\`aws $call\`" ;;
  *) unavailable "\`aws $call\`" 255 ;;
esac
