#!/bin/bash
set -eu
echo agent "$@"
