# The nearest statement wins, and `AWS::NoValue` states nothing.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Pin: None
    OnError: TERMINATE
    ScriptCachingPolicy: REFRESH_ON_REBOOT
Parameters:
  A: {Type: String, Default: 'on'}
Conditions:
  HasA: !Equals [!Ref A, 'on']
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Metadata:
      PcsLifecycle:
        OnError: STOP_SEQUENCE
    Properties:
      NodeLifecycleActions:
        - plain
        - mount: [fs-0123abcd]
          OnError: !If [HasA, CONTINUE, !Ref AWS::NoValue]
        - agent: {endpoint: metrics.example.org}
          Stage: NodeBootstrapped
          Pin: Content
