# A native action in a list gets the settings and a pin, but not the manifest's defaults.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    OnError: CONTINUE
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - Name: mount
          ScriptSource: {ScriptLocation: 's3://example-hpc-assets/templates/golden/scripts/mount.sh'}
          Arguments: [fs-0123abcd]
        - Name: own-pin
          ScriptSource: {ScriptLocation: 's3://example-vendor/x.sh', S3VersionId: abc}
          Stage: NodeReady
