# A script before the one that it needs.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - users
        - mount: [fs-0123abcd]
