# Groups inside `Fn::ForEach` are expanded in place, and other transforms stay.
Transform: [PcsLifecycle, AWS::LanguageExtensions]
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Pin: None
Resources:
  Fn::ForEach::Queues:
    - Queue
    - [Cpu, Gpu]
    - Nodes${Queue}:
        Type: AWS::PCS::ComputeNodeGroup
        Properties:
          NodeLifecycleActions:
            - mount: [fs-0123abcd, !Sub '/${Queue}']
