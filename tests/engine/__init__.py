"""The tests that need a CloudFormation engine, and `scripts/confirm-on-aws`, which shares their code."""
