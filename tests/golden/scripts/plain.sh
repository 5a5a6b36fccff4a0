#!/bin/bash
set -eu
echo plain
