# A cycle, a binding that nothing uses, and a fault inside a spec of the manifest.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Specs:
      a: [b]
      b: [a]
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - a
        - storage: {HomeID: fs-0123abcd, Folder: home, HasHome: true}
