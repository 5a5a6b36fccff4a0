# References in other spellings.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - slurm:default:1.0.0
        - scripts/plain.sh
        - mount fs-0123abcd
        - node: 1.2.0
        - aws/mount-efs:latest
        - mount:${Release}
        - http://downloads.example.org/x.sh
