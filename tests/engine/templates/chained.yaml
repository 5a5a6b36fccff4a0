Description: A loop of node groups and a SAM resource, for the three transforms in the order that the manual gives.
Transform: [PcsLifecycle, AWS::LanguageExtensions, AWS::Serverless-2016-10-31]

Metadata:
  PcsLifecycle:
    Source: !Sub s3://${S3BucketName}/${S3KeyPrefix}

Parameters:
  S3BucketName: {Type: String}
  S3KeyPrefix: {Type: String}

Resources:
  Storage:
    Type: AWS::Serverless::Application
    Properties:
      Location: storage.yaml

  Fn::ForEach::Groups:
    - Queue
    - [cpu, gpu]
    - Group${Queue}:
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
            - mount-lustre-fsx: [fs-33333333, !Ref Queue]
