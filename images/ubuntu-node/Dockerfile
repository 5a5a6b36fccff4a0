# An image like a PCS node on Ubuntu, for `pcs-lifecycle rehearse`. It has the usual tools, services' unit files and
# folders of such a node, and none of its kernel, drivers or Slurm. A Debian base works too.
#
#   docker build --tag pcs-node images/ubuntu-node
ARG BASE=ubuntu:24.04
FROM $BASE

# The scheduler version of your cluster, and more packages that your AMI has.
ARG SLURM_VERSION=25.11
ARG PACKAGES=

RUN apt-get update \
  && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    ca-certificates cron curl gawk gettext-base git gnupg iproute2 jq nfs-common openssh-client procps psmisc \
    python3 rsync sudo systemd tzdata unzip wget xz-utils $PACKAGES \
  && rm -rf /var/lib/apt/lists/*

RUN (id ubuntu || useradd --create-home --uid 1000 --shell /bin/bash ubuntu) \
  && install -d -m 700 -o ubuntu -g ubuntu /home/ubuntu/.ssh \
  && install -m 600 -o ubuntu -g ubuntu /dev/null /home/ubuntu/.ssh/authorized_keys \
  && mkdir -p /etc/sysctl.d /etc/ssh/sshd_config.d /var/log/amazon/pcs \
    "/opt/aws/pcs/scheduler/slurm-$SLURM_VERSION/bin" "/etc/aws/pcs/scheduler/slurm-$SLURM_VERSION/plugstack.conf.d" \
  && echo 'LABEL=cloudimg-rootfs / ext4 discard,errors=remount-ro 0 1' >/etc/fstab
