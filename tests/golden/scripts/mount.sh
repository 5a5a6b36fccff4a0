#!/bin/bash
set -eu
echo mount "$@"
