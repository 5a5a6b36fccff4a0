# Bare, keyed and long forms, pinned by default.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - plain
        - mount: [fs-0123abcd]
        - Script: agent
          Arguments: [--endpoint, metrics.example.org]
        - second:
          Name: Second one
