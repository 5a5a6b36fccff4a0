Description: Node defaults, then releases of two specs from different sources.
Transform: PcsLifecycle

Metadata:
  PcsLifecycle:
    Source: !Sub s3://${S3BucketName}/templates/aws-pcs/
    Sources:
      platform: !Sub s3://${S3BucketName}/platform/
      # Another team publishes this. `pcs-lifecycle mirror` stages it here.
      security: !Sub s3://${S3BucketName}/staged/security/
    Defaults: [needrestart-guard]

Parameters:
  ClusterId: {Type: String}
  SubnetId: {Type: 'AWS::EC2::Subnet::Id'}
  ProfileArn: {Type: String}
  AmiId: {Type: 'AWS::EC2::Image::Id'}
  SecurityGroupIds: {Type: 'List<AWS::EC2::SecurityGroup::Id>'}
  S3BucketName: {Type: String, Default: example-hpc-assets}
  PlatformVersion: {Type: String, Default: 1.2.0}

Resources:
  LaunchTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {SecurityGroupIds: !Ref SecurityGroupIds}

  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      ClusterId: !Ref ClusterId
      SubnetIds: [!Ref SubnetId]
      IamInstanceProfileArn: !Ref ProfileArn
      AmiId: !Ref AmiId
      CustomLaunchTemplate: {TemplateId: !Ref LaunchTemplate, Version: !GetAtt LaunchTemplate.LatestVersionNumber}
      InstanceConfigs: [{InstanceType: c6i.8xlarge}]
      ScalingConfiguration: {MinInstanceCount: 0, MaxInstanceCount: 8}
      NodeLifecycleActions:
        - security/baseline:3.0.1
        - Script: !Sub platform/tuning:${PlatformVersion}
