# A hook stands next to whichever action of that name runs.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Pin: None
Parameters:
  A: {Type: String, Default: 'on'}
Conditions:
  HasA: !Equals [!Ref A, 'on']
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - !If [HasA, [plain, second], [second, plain]]
        - mount: [fs-0123abcd]
          After: plain
