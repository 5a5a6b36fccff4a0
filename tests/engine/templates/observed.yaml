Description: Goes through the witness macro alone, and makes nothing but a handle.
Transform: Witness

Parameters:
  Value: {Type: String, Default: unused}
  Seconds: {Type: String, Default: '0'}
  Refusal: {Type: String, Default: ''}

Resources:
  Nothing:
    Type: AWS::CloudFormation::WaitConditionHandle
