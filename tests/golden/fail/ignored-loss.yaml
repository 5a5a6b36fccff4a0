# An action that cannot be resolved is never dropped, even if its finding is ignored.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Ignore:
      - {Rule: unknown-script, Reason: uploaded by hand}
      - {Rule: invalid-action, Reason: plain HTTP will do}
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - s3://example-hpc-assets/templates/golden/by-hand.sh
        - http://downloads.example.org/x.sh
