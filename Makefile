# `sam build` runs this target with ARTIFACTS_DIR set. It does not say which architecture it wants.
LAMBDA_ARCHITECTURE ?= x86_64

# SAM shows only standard output while a build runs.
.PHONY: build-Function
build-Function:
	@scripts/build-lambda $(LAMBDA_ARCHITECTURE) 2>&1
