#!/bin/bash
# Sets a kernel parameter, now and for later boots.
set -eu
printf '%s = %s\n' "${1:?}" "${2:?}" >"/etc/sysctl.d/90-$1.conf"
sysctl --load "/etc/sysctl.d/90-$1.conf"
