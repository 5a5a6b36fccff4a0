#!/bin/bash
# Makes sshd refuse logins by password.
set -eu
echo 'PasswordAuthentication no' >/etc/ssh/sshd_config.d/10-no-passwords.conf
systemctl try-reload-or-restart ssh
