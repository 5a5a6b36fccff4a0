Description: A second macro that shows what CloudFormation sends to macros, and a Parameter Store value to send.

Parameters:
  MacroName: {Type: String}
  StoredValue: {Type: String}

Resources:
  Macro:
    Type: AWS::CloudFormation::Macro
    Properties:
      Name: !Ref MacroName
      FunctionName: !GetAtt Function.Arn

  Function:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.13
      Handler: index.handler
      Timeout: 130
      Role: !GetAtt Role.Arn
      LoggingConfig:
        LogGroup: !Ref LogGroup
      Code:
        ZipFile: |
          import base64, json, time, uuid

          def handler(event, context):
              values, fragment = event["templateParameterValues"], event["fragment"]
              time.sleep(float(values.get("Seconds", 0)))
              reply = {"requestId": event["requestId"], "fragment": fragment}
              if values.get("Refusal"):
                  return reply | {"status": "failure", "errorMessage": values["Refusal"]}
              # It is encoded, since CloudFormation refuses a template that holds one of its placeholders.
              call = json.dumps({"id": str(uuid.uuid4()), "values": values})
              fragment.setdefault("Metadata", {})["Witness"] = base64.b64encode(call.encode()).decode()
              return reply | {"status": "success"}

  LogGroup:
    Type: AWS::Logs::LogGroup

  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: '2012-10-17'
        Statement:
          - {Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: 'sts:AssumeRole'}
      Policies:
        - PolicyName: WriteLog
          PolicyDocument:
            Version: '2012-10-17'
            Statement:
              - {Effect: Allow, Action: ['logs:CreateLogStream', 'logs:PutLogEvents'], Resource: !GetAtt LogGroup.Arn}

  Stored:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Value: !Ref StoredValue

Outputs:
  StoredName:
    Value: !Ref Stored
