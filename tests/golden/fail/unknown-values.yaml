# A script cannot be chosen by a value that is unknown or secret.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Parameters:
  Release: {Type: String}
  Secret: {Type: String, NoEcho: true, Default: hunter2}
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - Script: !Sub mount:${Release}
        - Script: !Ref Secret
        - plain:0.9.0
        - second:1.2.0:
          Pin: None
