Description: An inline hook before a spec and a file hook after it. Deploy what `expand` prints.
Transform: PcsLifecycle

Metadata:
  PcsLifecycle:
    Source: !Sub s3://${S3BucketName}/templates/aws-pcs/
    Defaults: [ml-node]

Parameters:
  ClusterId: {Type: String}
  SubnetId: {Type: 'AWS::EC2::Subnet::Id'}
  ProfileArn: {Type: String}
  AmiId: {Type: 'AWS::EC2::Image::Id'}
  SecurityGroupIds: {Type: 'List<AWS::EC2::SecurityGroup::Id>'}
  S3BucketName: {Type: String, Default: example-hpc-assets}
  Proxy: {Type: String, Default: 'http://proxy.example.org:3128', AllowedPattern: 'https?://[a-z0-9.-]+(:[0-9]+)?'}
  HomeId: {Type: String, AllowedPattern: 'fs-[0-9a-f]{8,17}'}
  LustreId: {Type: String, Default: '', AllowedPattern: '(fs-[0-9a-f]{8,17})?'}
  LustreMountName: {Type: String, Default: fsx, AllowedPattern: '[a-z0-9]{1,8}'}

Conditions:
  HasLustre: !Not [!Equals [!Ref LustreId, '']]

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
        - Name: proxy
          Before: needrestart-guard
          Arguments: [!Ref Proxy]
          # Each action is its own process, so a setting goes into a file, not into `export`.
          Inline: |
            set -eu
            printf 'Acquire::http::Proxy "%s";\n' "${1:?}" >/etc/apt/apt.conf.d/95proxy
        - File: make-scratch.sh
          After: mount-lustre-fsx
          OnError: CONTINUE
