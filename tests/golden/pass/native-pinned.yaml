# A native block is changed only because `Pin` is stated, and only at its `ScriptSource`.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Pin: Content
Parameters:
  A: {Type: String, Default: 'on'}
Conditions:
  HasA: !Equals [!Ref A, 'on']
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        Stages:
          NodeBootstrapped:
            # This comment stays.
            - Name: plain
              OnError: CONTINUE
              ScriptSource:
                ScriptLocation: s3://example-hpc-assets/templates/golden/scripts/plain.sh
            - Name: either
              ScriptSource:
                ScriptLocation: !If [HasA, 's3://example-hpc-assets/templates/golden/other/plain.sh', 's3://example-vendor/x.sh']
