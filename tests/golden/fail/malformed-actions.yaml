# Actions that do not say one thing to run.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        -
        - Stage: NodeReady
        - plain:
          second:
        - plain:
          onerror: CONTINUE
        - mount:
            id: fs-0123abcd
            OnError: CONTINUE
        - second: [a]
          Arguments: [b]
        - plain:
          Condition: HasA
