# Every mistyped name is reported, each with the nearest one.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Parameters:
  A: {Type: String, Default: 'on'}
  Users: {Type: String}
Conditions:
  HasA: !Equals [!Ref A, 'on']
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - plian
        - mount: {id: fs-0123abcd, pth: /home}
        - second:
          If: HasAA
        - users: [!Ref Usrs]
        - aws/mount-nfs
        - security/baseline
        - s3://example-hpc-assets/templates/golden/scripts/agnet.sh
