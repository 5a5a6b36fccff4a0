Description: Two node groups with a launch template each. The tests of updates edit this text.
Transform: PcsLifecycle

Metadata:
  PcsLifecycle:
    Source: !Sub s3://${S3BucketName}/${S3KeyPrefix}

Parameters:
  S3BucketName: {Type: String}
  S3KeyPrefix: {Type: String}
  HomeId: {Type: String, Default: fs-11111111, AllowedPattern: 'fs-[0-9a-f]{8,17}'}
  AmiId: {Type: String, Default: ami-11111111}
  LoginAmiId: {Type: 'AWS::SSM::Parameter::Value<String>'}
  MaxNodes: {Type: Number, Default: 8}
  LicenseKey: {Type: String, NoEcho: true}
  Lustre: {Type: String, Default: absent, AllowedValues: [absent, present]}

Conditions:
  HasLustre: !Equals [!Ref Lustre, present]

Resources:
  Cluster:
    Type: AWS::PCS::Cluster
    Properties:
      Name: fleet
      Size: SMALL
      Scheduler: {Type: SLURM, Version: '25.11'}
      Networking: {SubnetIds: [subnet-00000000], SecurityGroupIds: [sg-11111111]}
      Tags: {Owner: platform}

  ComputeTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        KeyName: compute-key
        UserData:
          Fn::Base64: !Sub 'activate ${LicenseKey}'

  LoginTemplate:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        KeyName: login-key

  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      Name: compute
      ClusterId: !GetAtt Cluster.Id
      AmiId: !Ref AmiId
      SubnetIds: [subnet-11111111, subnet-22222222]
      IamInstanceProfileArn: arn:aws:iam::000000000000:instance-profile/AWSPCS-compute
      CustomLaunchTemplate:
        TemplateId: !Ref ComputeTemplate
        Version: !GetAtt ComputeTemplate.LatestVersionNumber
      InstanceConfigs: [{InstanceType: c6i.xlarge}]
      ScalingConfiguration: {MinInstanceCount: 0, MaxInstanceCount: !Ref MaxNodes}
      Tags: {Team: physics}
      NodeLifecycleActions:
        - needrestart-guard
        - mount-openzfs-home: [!Ref HomeId]
        - mount-lustre-fsx: [fs-33333333, scratch]
          If: HasLustre

  Login:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      Name: login
      ClusterId: !GetAtt Cluster.Id
      AmiId: !Ref LoginAmiId
      SubnetIds: [subnet-11111111]
      IamInstanceProfileArn: arn:aws:iam::000000000000:instance-profile/AWSPCS-login
      CustomLaunchTemplate:
        TemplateId: !Ref LoginTemplate
        Version: '1'
      InstanceConfigs: [{InstanceType: m6i.xlarge}]
      ScalingConfiguration: {MinInstanceCount: 1, MaxInstanceCount: 1}
      NodeLifecycleActions:
        - needrestart-guard
