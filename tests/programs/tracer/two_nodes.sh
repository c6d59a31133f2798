#!/bin/bash
# Runs a command on the first of two nodes, 10.77.0.1 and 10.77.0.2, made of namespaces on this machine.
# Each has its own name, network and /dev/shm. Nothing outside can be reached, and nothing outlives the command.
# In the command, ./remote stands in for ssh, and like ssh it passes no variables on.
set -euo pipefail

if [[ $1 != --inside ]]; then
    # Root needs no user namespace, and Slurm's daemons cannot set their groups in one.
    as_root=()
    ((EUID == 0)) || as_root=(--map-root-user)
    exec unshare "${as_root[@]}" --net --uts --mount --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi
shift

# shellcheck disable=SC2016  # the inner shell expands these
set_up='hostname "$0" && mount -t tmpfs tmpfs /dev/shm && mount -t sysfs sysfs /sys && ip link set lo up'
PATH=$PATH:/usr/sbin:/sbin
sh -c "$set_up" first
unshare --net --uts --mount sh -c "$set_up && touch second-is-up && exec sleep infinity" second &
second=$!
until [[ -e second-is-up ]]; do
    kill -0 "$second"
    sleep 0.02
done
rm second-is-up

ip link add wire type veth peer name wire netns "$second"
ip address add 10.77.0.1/24 dev wire
ip link set wire up
nsenter --target "$second" --net sh -c 'ip address add 10.77.0.2/24 dev wire && ip link set wire up'

until [[ $(ip link show wire; nsenter --target "$second" --net ip link show wire) == *'state UP'*'state UP'* ]]; do
    sleep 0.02
done

cat >remote <<END
#!/bin/sh
while [ "\${1#-}" != "\$1" ]; do shift; done
shift
exec env -i PATH="$PATH" HOME="$PWD" nsenter --target $second --net --uts --mount --wd="$PWD" sh -c "\$*"
END
chmod +x remote
"$@"
