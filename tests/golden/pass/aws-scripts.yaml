# AWS's scripts need no source.
Transform: PcsLifecycle
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - aws/configure-cloudwatch-logs
        - aws/mount-efs:1.0.0: {mount-point: /shared, file-system-id: fs-0123abcd}
        - aws/configure-efs-homes:v1-latest: [--efs-id, fs-0123abcd]
