# What PCS would refuse.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - plain:
          Name: plain.sh
          OnError: ABORT
        - second:
          Stage: Ready
        - users: [[a, b]]
        - mount: [fs-0123abcd]
        - mount: [fs-89abcdef]
        - Script: https://downloads.example.org/x.sh
          Checksum: abc
