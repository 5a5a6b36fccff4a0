# shellcheck shell=bash
base=http://169.254.169.254/latest
token=$(curl -sXPUT "$base/api/token" -H 'X-aws-ec2-metadata-token-ttl-seconds: 60')
header="X-aws-ec2-metadata-token: $token"
expect 22 '*error: 405' curl -f "$base/api/token"
expect 22 '*error: 400' curl -f -X PUT "$base/api/token"
expect 0 cn-north-1 curl -fsS -H "$header" "$base/meta-data/placement/region"
expect 0 amazonaws.com.cn wget -qO- --header="$header" "$base/meta-data/services/domain"
expect 0 '*"region" : "cn-north-1"*' curl -s -H "$header" "$base/dynamic/instance-identity/document"
expect 0 'i-*' curl -s 169.254.169.254/latest/meta-data/instance-id
expect 0 '*401 - Unauthorized*' curl -s -H 'X-aws-ec2-metadata-token: other' "$base/meta-data/instance-id"
expect 0 '*404 - Not Found*' curl -s -H "$header" "$base/meta-data/placement/regoin"
expect 22 '' curl -sf -H "$header" "$base/meta-data/placement/regoin"
expect 8 '' wget -qO- "$base/meta-data/placement/regoin"
expect 0 404 curl -s -o /dev/null -w '%{http_code}' -H "$header" "$base/meta-data/spot/instance-action"
expect 0 "$token" wget -qO- --method PUT --header 'X-aws-ec2-metadata-token-ttl-seconds: 60' "$base/api/token"

expect 0 '192.0.2.* fs-1.efs.cn-north-1.amazonaws.com.cn' getent hosts fs-1.efs.cn-north-1.amazonaws.com.cn
expect 2 '' getent hosts fs-1.efs.amazonaws.com
expect 2 '' getent ahostsv4 '<html>.example.com'
expect 6 '*has no address' curl https://bucket.s3..amazonaws.com/key
