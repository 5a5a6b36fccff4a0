# One value, a list, names, flags, switches and a list-typed intrinsic.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Pin: None
Parameters:
  HomeId: {Type: String, AllowedPattern: 'fs-[0-9a-f]{8}'}
  Users: {Type: CommaDelimitedList, Default: 'ann,bo'}
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - mount: !Ref HomeId
        - mount: {options: ro, id: !Ref HomeId}
          Name: skips-one
        - agent: {verbose: true, interval: '30', endpoint: metrics.example.org}
        - agent: {endpoint: metrics.example.org, verbose: false}
          Name: quiet
        - users: !Ref Users
        - users: []
          Name: nobody
