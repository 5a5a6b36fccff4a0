# Warnings are listed in the output, unless they are ignored.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Pin: None
    Ignore:
      - {Rule: loose-pattern, Parameter: ScratchId, Reason: set by a pipeline}
Parameters:
  HomeId: {Type: String, AllowedPattern: 'fs-.+'}
  ScratchId: {Type: String, AllowedPattern: 'fs-.+'}
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - mount: [!Ref HomeId]
        - mount: [!Ref ScratchId]
          Name: scratch
