# Stages that can be empty share one made condition; an empty list is no property.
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
  Login:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - {Script: plain, If: HasA}
        - {Script: second, If: HasB}
  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - mount: [fs-0123abcd]
        - {Script: second, If: HasB, Stage: NodeReady}
        - {Script: plain, If: HasA, Stage: NodeReady}
  Idle:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions: []
