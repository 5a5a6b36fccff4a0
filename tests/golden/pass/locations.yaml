# A location in the source is pinned; any other stays as written.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: !Sub s3://${Bucket}/templates/golden/
Parameters:
  Bucket: {Type: String, Default: example-hpc-assets}
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - !Sub s3://${Bucket}/templates/golden/scripts/plain.sh
        - https://example-hpc-assets.s3.eu-west-1.amazonaws.com/templates/golden/other/plain.sh
        - s3://example-vendor/tools/Install_GPU.v2.sh: [--quiet]
        - Script: https://downloads.example.org/tune.sh
          Checksum: 0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
