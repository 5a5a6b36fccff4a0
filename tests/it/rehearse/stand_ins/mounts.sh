# shellcheck shell=bash
mkdir /data /other /fsx /bound /scratch
echo local >/data/covered
expect 32 '*mount point does not exist*' mount -t nfs files.example.com:/data /absent
expect 32 "*not in 'host:dir' format" mount -t nfs files.example.com /data
expect 32 '*Failed to resolve*' mount -t nfs fs-1.fsx..amazonaws.com:/fsx /data
expect 1 "*can't find in /etc/fstab*" mount /data
expect 32 '*not mounted*' umount /data
expect 32 '/data is not a mountpoint' mountpoint /data

expect 0 '' /bin/mount -t nfs -o hard,noatime files.example.com:/data /data/
expect 0 '' ls -A /data
expect 0 '' mountpoint -q /data
expect 0 '*files.example.com:/data on /data type nfs4 (rw,hard,noatime)' mount
expect 0 '*files.example.com:/data /data nfs4 rw,hard,noatime 0 0' cat /proc/mounts
expect 0 $'Filesystem*\nfiles.example.com:/data nfs4 * /data' df -hT /data
expect 0 nfs stat -f -c %T /data
expect 0 '' mount -t nfs files.example.com:/data /data

# What is written stays with the share, and shows wherever that is mounted.
mkdir -m 2750 /data/sub
echo shared >/data/sub/file
expect 0 '' mount files.example.com:/data/sub /other
expect 0 '' mount --bind /data/sub /bound
expect 0 '' umount /data
expect 0 covered ls /data
expect 0 $'shared\nshared' cat /other/file /bound/file
expect 0 '' umount /other /bound
expect 0 '' mount files.example.com:/data /other
expect 0 2750 stat -c %a /other/sub

expect 22 '*HOST@tcp:/NAME' mount -t lustre fs-1.fsx.us-east-1.amazonaws.com@tcp:/ /fsx
printf '%s\n' 'fs-1.fsx.us-east-1.amazonaws.com@tcp:/abc /fsx lustre flock 0 0' 'a.example.com:/ /scratch nfs noauto 0 0' >>/etc/fstab
expect 0 '' mount -av
expect 0 '192.0.2.*@tcp:/abc on /fsx type lustre*' mount -t lustre
expect 17 '*already mounted*' mount /fsx
expect 32 '' mountpoint -q /scratch
expect 0 '' mount -t tmpfs -o size=1G tmpfs /scratch
expect 0 1777 stat -c %a /scratch
