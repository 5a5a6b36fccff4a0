Description: Roles that may create change sets and execute none. All but Outsider have the macro's DeployerPolicyArn.

Parameters:
  DeployerPolicyArn: {Type: String}

Resources:
  ChangeSetPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: '2012-10-17'
        Statement:
          - Effect: Allow
            Action: [cloudformation:CreateChangeSet, cloudformation:DescribeChangeSet, cloudformation:DescribeStacks]
            Resource: '*'

  Outsider:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - {Effect: Allow, Principal: {AWS: !Ref 'AWS::AccountId'}, Action: 'sts:AssumeRole'}
      ManagedPolicyArns: [!Ref ChangeSetPolicy]

  Deployer:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - {Effect: Allow, Principal: {AWS: !Ref 'AWS::AccountId'}, Action: 'sts:AssumeRole'}
      ManagedPolicyArns: [!Ref ChangeSetPolicy, !Ref DeployerPolicyArn]
      Policies:
        - PolicyName: PassServiceRole
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {Effect: Allow, Action: 'iam:PassRole', Resource: !GetAtt ServiceRole.Arn}

  ServiceRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - {Effect: Allow, Principal: {Service: cloudformation.amazonaws.com}, Action: 'sts:AssumeRole'}
      ManagedPolicyArns: [!Ref ChangeSetPolicy, !Ref DeployerPolicyArn]

Outputs:
  Outsider:
    Value: !GetAtt Outsider.Arn
  Deployer:
    Value: !GetAtt Deployer.Arn
  ServiceRole:
    Value: !GetAtt ServiceRole.Arn
