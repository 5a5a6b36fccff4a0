# Named and HTTPS sources, and a release whose version is a parameter.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Sources:
      web: !Join ['', ['https://example-hpc-assets.s3.amazonaws.com/', 'templates/golden/']]
Parameters:
  Release: {Type: String, Default: 1.2.0}
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - plain
        - web/second
        - Script: !Sub mount:${Release}
          Arguments: [fs-0123abcd]
