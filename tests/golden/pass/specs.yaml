# Specs nest; their names are rebound, their conditions combine, and options reach each action.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Pin: None
    Specs:
      scratch:
        - storage: {HomeId: !Ref Id, Folder: scratch, HasHome: true}
          Name: scratch
Parameters:
  A: {Type: String, Default: 'on'}
  B: {Type: String, Default: 'on'}
  SharedId: {Type: String, AllowedPattern: 'fs-[0-9a-f]{8}'}
Conditions:
  HasA: !Equals [!Ref A, 'on']
  HasB: !Equals [!Ref B, 'on']
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - node: {HomeId: !Ref SharedId, Folder: home, HasHome: HasA}
          If: HasB
          ExecutionPolicy: FIRST_BOOT_ONLY
        - scratch: {Id: fs-89abcdef}
