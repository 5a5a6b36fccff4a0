# `sam build` runs this target with ARTIFACTS_DIR set. It does not say which architecture it wants, so the user does,
# in LAMBDA_ARCHITECTURE.

# SAM shows only standard output while a build runs.
.PHONY: build-Function
build-Function:
	@scripts/build-lambda $(LAMBDA_ARCHITECTURE) 2>&1
