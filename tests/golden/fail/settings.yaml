# Faults in the settings.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden
    Pins: None
    FailOn: warnings
    Sources: {aws: 's3://example-vendor/'}
    Ignore:
      - {Rule: lose-pattern, Reason: known}
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - plain
