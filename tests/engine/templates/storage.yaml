Description: Gives a filesystem's id, and makes no filesystem.

Resources:
  Nothing:
    Type: AWS::CloudFormation::WaitConditionHandle

Outputs:
  HomeId:
    Value: fs-22222222
  Handle:
    Value: !Ref Nothing
