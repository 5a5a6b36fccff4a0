Description: A nested stack whose script gets its argument from a sibling's output.

Parameters:
  S3BucketName: {Type: String}
  S3KeyPrefix: {Type: String}

Resources:
  Storage:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: storage.yaml

  Child:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: child.yaml
      Parameters:
        S3BucketName: !Ref S3BucketName
        S3KeyPrefix: !Ref S3KeyPrefix
        HomeId: !GetAtt Storage.Outputs.HomeId
