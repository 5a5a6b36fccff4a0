# `Fn::If` in `Stage` and `Pin`, which have no place in the output.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Pin: None
Parameters:
  A: {Type: String, Default: 'on'}
  B: {Type: String, Default: 'on'}
Conditions:
  HasA: !Equals [!Ref A, 'on']
  HasB: !Equals [!Ref B, 'on']
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - plain:
          Stage: !If [HasA, NodeReady, NodeBootstrapped]
        - second:
          Pin: !If [HasB, Content, None]
