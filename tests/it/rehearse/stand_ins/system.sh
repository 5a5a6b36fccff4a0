# shellcheck shell=bash
mkdir -p /etc/systemd/system /etc/sysctl.d
expect 5 '*Unit site.service not found.' systemctl start site
expect 4 inactive systemctl is-active site
printf '[Service]\nExecStart=/bin/true --flag\n' >/etc/systemd/system/site.service
expect 3 inactive systemctl is-active site
expect 1 disabled systemctl is-enabled site
expect 0 '' /bin/systemctl daemon-reload
expect 0 '' systemctl enable --now site.service
expect 0 '' systemctl is-active --quiet site
expect 0 enabled systemctl is-enabled site
expect 0 '' service site stop
expect 3 '*inactive' systemctl status site
expect 3 inactive systemctl is-active slurmd

printf '[Service]\nType=oneshot\nExecStart=/opt/absent\n' >/etc/systemd/system/broken@.service
expect 1 '*/opt/absent is not an executable file.' systemctl start broken@one
expect 0 '' systemctl mask other
expect 1 '*is masked.' systemctl start other

printf '[Mount]\nWhat=files.example.com:/data\nWhere=/mnt/data\nType=nfs\n' >/etc/systemd/system/mnt-data.mount
expect 0 '' systemctl start mnt-data.mount
expect 0 '' mountpoint -q /mnt/data
cp /etc/systemd/system/mnt-data.mount /etc/systemd/system/data.mount
expect 1 '*does not match*' systemctl start data.mount
echo 'files.example.com:/apps /apps nfs noauto,x-systemd.automount 0 0' >>/etc/fstab
expect 0 '' systemctl restart remote-fs.target
expect 0 '' mountpoint -q /apps

expect 0 '' modprobe nvidia-uvm
expect 0 '*nvidia_uvm*' lsmod
expect 0 '' rmmod nvidia_uvm
expect 0 'Module*Used by' lsmod
expect 0 'vm.swappiness = 7' sysctl -w vm.swappiness=7
expect 255 '*Invalid argument' sysctl -w vm.swappiness=lots
expect 0 7 sysctl -n vm.swappiness
echo 'net.core.rmem_max = 9' >/etc/sysctl.d/99-site.conf
expect 0 'net.core.rmem_max = 9' sysctl --system
expect 255 '*No such file or directory' sysctl -p /etc/absent.conf

expect 1 '*Unable to contact slurm controller*' sinfo
expect 0 '' logger -t site -- quiet
expect 0 loud logger -s -t site loud
expect 127 '*command not found' apt-get install -y tool
