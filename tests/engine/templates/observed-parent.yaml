Description: Gives a nested stack a value that no change set can know.

Resources:
  Storage:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: storage.yaml

  Child:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: observed.yaml
      Parameters:
        Value: !GetAtt Storage.Outputs.Handle
