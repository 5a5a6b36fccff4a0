# shellcheck shell=bash
folder=s3://example-hpc-assets/boot
expect 0 one aws s3 cp "$folder/files/a.txt" -
expect 0 '' aws --region us-east-1 s3 cp --only-show-errors "$folder/files/a.txt" /new/
expect 0 '' aws s3 sync "$folder/files" /copy
expect 0 '{}' aws s3api get-object --bucket example-hpc-assets --key boot/files/a.txt /object
expect 0 $'one\none\ntwo\none' cat /new/a.txt /copy/a.txt /copy/deep/b.txt /object
expect 0 two curl -fsS https://example-hpc-assets.s3.amazonaws.com/boot/files/deep/b.txt
expect 0 '' aws s3 cp "$folder/tool.sh" .
expect 0 '' aws s3 cp "$folder/tool.sh.sha256" .
expect 0 'tool.sh: OK' sha256sum --check tool.sh.sha256
expect 1 '*(404)*is not published' aws s3 cp "$folder/files/absent.txt" /tmp
expect 255 '*region_name*' aws s3 cp "$folder/files/a.txt" - --region ''

expect 0 389 aws ssm get-parameter --name /site/port --query Parameter.Value --output text
expect 0 '"389"' aws secretsmanager get-secret-value --secret-id site/port --query SecretString
arn=arn:aws:secretsmanager:us-east-1:123456789012:secret:site/port-AbCdEf
expect 0 389 aws secretsmanager get-secret-value --secret-id "$arn" --query SecretString --output text
expect 0 'RehearsalSecret?' aws ssm get-parameter --name other --with-decryption --query=Parameter.Value --output=text
expect 0 '*"Value": "RehearsalValue00"*' aws ssm get-parameter --name other
expect 252 '*empty' aws secretsmanager get-secret-value --secret-id ''
expect 0 '8 GPUs -L' nvidia-smi -L
