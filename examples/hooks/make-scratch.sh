#!/bin/bash
# Makes a folder for jobs on the local disk.
set -eu
install -d -m 1777 /scratch
