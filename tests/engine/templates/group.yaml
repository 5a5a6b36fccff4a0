Description: One node group.
Transform: PcsLifecycle

Metadata:
  PcsLifecycle:
    Source: !Sub s3://${S3BucketName}/${S3KeyPrefix}

Parameters:
  S3BucketName: {Type: String}
  S3KeyPrefix: {Type: String}
  HomeId: {Type: String, Default: fs-11111111}

Resources:
  Group:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      ClusterId: pcs_0000000000
      AmiId: ami-11111111
      SubnetIds: [subnet-11111111]
      IamInstanceProfileArn: arn:aws:iam::000000000000:instance-profile/AWSPCS-compute
      CustomLaunchTemplate: {TemplateId: lt-11111111, Version: '1'}
      InstanceConfigs: [{InstanceType: c6i.xlarge}]
      ScalingConfiguration: {MinInstanceCount: 0, MaxInstanceCount: 8}
      NodeLifecycleActions:
        - mount-openzfs-home: [!Ref HomeId]
