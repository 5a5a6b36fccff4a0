Description: A node group that goes through the macro and is never made.
Transform: PcsLifecycle

Metadata:
  PcsLifecycle:
    Source: !Sub s3://${S3BucketName}/${S3KeyPrefix}

Parameters:
  S3BucketName: {Type: String}
  S3KeyPrefix: {Type: String}
  MountName: {Type: String, Default: scratch}
  Note: {Type: String, Default: first}
  MakeGroup: {Type: String, Default: never}

Conditions:
  MakesGroup: !Equals [!Ref MakeGroup, always]

Resources:
  # A new Note gives an update something to do.
  Marker:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Value: !Ref Note

  Group:
    Type: AWS::PCS::ComputeNodeGroup
    Condition: MakesGroup
    Properties:
      ClusterId: pcs_0000000000
      AmiId: ami-11111111
      SubnetIds: [subnet-11111111]
      IamInstanceProfileArn: arn:aws:iam::000000000000:instance-profile/AWSPCS-compute
      CustomLaunchTemplate: {TemplateId: lt-11111111, Version: '1'}
      InstanceConfigs: [{InstanceType: c6i.xlarge}]
      ScalingConfiguration: {MinInstanceCount: 0, MaxInstanceCount: 1}
      NodeLifecycleActions:
        - mount-lustre-fsx: [fs-33333333, !Ref MountName]
