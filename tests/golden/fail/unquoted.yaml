# Values that YAML retypes.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Parameters:
  Slurm: {Type: String, Default: 25.10}
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - mount: [fs-0123abcd]
        - users: [0755, yes, 25.10, 8080, !Ref Slurm]
