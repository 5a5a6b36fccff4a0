# Names need a source, and only a list is shorthand.
Transform: PcsLifecycle
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - plain
  Login:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions: plain
