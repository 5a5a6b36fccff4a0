"""`scripts/confirm-on-aws`: tests the CloudFormation rows of docs/assumptions.md on an account."""
