# `If`, and `Fn::If` around an action, a script and several actions.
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
        - plain
        - second:
          If: HasA
        - !If [HasB, {mount: [fs-0123abcd]}, {mount: [fs-89abcdef]}]
        - Script: !If [HasA, plain, second]
          Name: either
        - !If
          - HasB
          - [users, {Script: plain, Name: again, If: HasA}]
          - !Ref AWS::NoValue
