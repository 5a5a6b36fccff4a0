# `Fn::If` around the arguments, and around one named argument.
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
        - mount: !If [HasA, {id: fs-0123abcd, path: /a}, fs-0123abcd]
        - mount: {id: fs-0123abcd, path: !If [HasA, /a, !Ref AWS::NoValue], options: ro}
          Name: keeps-its-place
        - agent:
            endpoint: metrics.example.org
            interval: !If [HasA, '5', !Ref AWS::NoValue]
            verbose: !If [HasB, true, false]
