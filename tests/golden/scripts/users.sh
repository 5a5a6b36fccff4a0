#!/bin/bash
set -eu
echo users "$@"
