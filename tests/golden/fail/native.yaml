# Faults in a native block.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        Stages:
          NodeBootstrapped:
            - plain
            - Name: users
              ScriptSource: {ScriptLocation: 's3://${Bucket}/users.sh'}
              Argument: [a]
          NodeReady: []
          NodeStarted: []
