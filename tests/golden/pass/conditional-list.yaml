# `Fn::If` around the list, with a native block in one branch.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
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
      NodeLifecycleActions: !If
        - HasA
        - [plain]
        - !If
          - HasB
          - Stages:
              NodeReady:
                - Name: native
                  ScriptSource: {ScriptLocation: 's3://example-hpc-assets/templates/golden/other/plain.sh'}
          - []
