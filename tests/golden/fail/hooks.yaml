# Hooks with no place, and a body with no name.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Resources:
  Login:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - plain
        - {Script: second, After: plian}
        - {Script: plain, Name: a, After: b}
        - {Script: plain, Name: b, After: a}
        - {Script: plain, Name: c, After: plain, Stage: NodeReady}
  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - Inline: echo hello
        - Inline: !Sub echo ${AWS::Region}
          Name: region
        - File: missing.sh
