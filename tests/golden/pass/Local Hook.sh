#!/bin/bash
set -eu
echo hook
