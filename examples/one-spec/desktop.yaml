Description: Desktop nodes on the spec ml-node, with its names rebound and no Lustre.
Transform: PcsLifecycle

Metadata:
  PcsLifecycle:
    Source: !Sub s3://${S3BucketName}/templates/aws-pcs/

Parameters:
  ClusterId: {Type: String}
  SubnetId: {Type: 'AWS::EC2::Subnet::Id'}
  ProfileArn: {Type: String}
  AmiId: {Type: 'AWS::EC2::Image::Id'}
  SecurityGroupIds: {Type: 'List<AWS::EC2::SecurityGroup::Id>'}
  S3BucketName: {Type: String, Default: example-hpc-assets}
  SharedFilesystem: {Type: String, AllowedPattern: 'fs-[0-9a-f]{8,17}'}

Resources:
  LaunchTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {SecurityGroupIds: !Ref SecurityGroupIds}

  Desktop:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      ClusterId: !Ref ClusterId
      SubnetIds: [!Ref SubnetId]
      IamInstanceProfileArn: !Ref ProfileArn
      AmiId: !Ref AmiId
      CustomLaunchTemplate: {TemplateId: !Ref LaunchTemplate, Version: !GetAtt LaunchTemplate.LatestVersionNumber}
      InstanceConfigs: [{InstanceType: g6.2xlarge}]
      ScalingConfiguration: {MinInstanceCount: 0, MaxInstanceCount: 8}
      NodeLifecycleActions:
        - ml-node: {HomeId: !Ref SharedFilesystem, HasLustre: false}
