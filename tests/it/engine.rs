//! The macro and `diff --stack` inside a CloudFormation engine.
