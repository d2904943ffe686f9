#!/usr/bin/env bash
# fresh_debian.sh [--mirror URL] [--keep FOLDER] [PYTEST ARGUMENT...]
# Clones this checkout's HEAD into a minimal Debian 12 that has only sudo and git, and runs the
# README's two commands there as a user who is not root. Needs root and debootstrap.
# The mirror is apt's by default. A folder that is kept is used again, with what it has installed.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
mirror='' folder=''
while (($# >= 2)); do
    case $1 in
    --mirror) mirror=$2 ;;
    --keep) folder=$2 ;;
    *) break ;;
    esac
    shift 2
done

apt_mirror() {
    # shellcheck disable=SC2016 # apt expands it
    apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
}

install_debian() {
    if [[ -n $(ls -A "$folder") ]]; then
        echo "fresh_debian: $folder is not empty, and holds no finished system" >&2
        exit 2
    fi
    echo "fresh_debian: installing Debian 12 in $folder" >&2
    chmod 755 "$folder"
    # With no mirror at all, debootstrap takes Debian's own.
    mirror=${mirror:-$(apt_mirror)}
    unshare --mount debootstrap --variant=minbase --include=sudo,git bookworm "$folder" \
        ${mirror:+"$mirror"} | sed -n '/^[EW]:/p'
    # How this machine reaches the package archives.
    local setting
    for setting in /etc/hosts /etc/pip.conf /usr/local/share/ca-certificates; do
        [[ ! -e $setting ]] || cp -RL --parents "$setting" "$folder"
    done
    apt-config dump Acquire::http Acquire::https >"$folder/etc/apt/apt.conf.d/90host"
    chroot "$folder" useradd --create-home user
    echo 'user ALL=(ALL) NOPASSWD: ALL' >"$folder/etc/sudoers.d/user"
}

# The mounts are in a namespace of their own, and end with the command.
as_user() {
    local name passed=()
    for name in "${!PIP_@}" http_proxy https_proxy no_proxy; do
        [[ ! -v $name ]] || passed+=("$name=${!name}")
    done
    # shellcheck disable=SC2016 # the inner shell expands them
    unshare --mount sh -ec '
        mount -t proc proc "$0/proc"
        mount -t sysfs -o ro sysfs "$0/sys"
        mount -t tmpfs shm "$0/dev/shm"
        mount -t devpts -o newinstance,ptmxmode=666 pts "$0/dev/pts"
        exec chroot "$0" setpriv --reuid user --regid user --init-groups "$@"' "$folder" \
        env -i -C /home/user HOME=/home/user USER=user PATH=/usr/local/bin:/usr/bin:/bin \
        "${passed[@]}" "$@"
}

if [[ -z $folder ]]; then
    folder=$(mktemp -d /var/tmp/halfulp-debian.XXXXXX)
    trap 'rm -rf --one-file-system "$folder"' EXIT
fi
mkdir -p "$folder"
folder=$(realpath "$folder")
[[ -f $folder/etc/sudoers.d/user ]] || install_debian

git -C "$checkout" bundle create --quiet "$folder/halfulp.bundle" HEAD
chmod 644 "$folder/halfulp.bundle"
as_user bash -ec '
    [[ -d halfulp ]] || git -c advice.detachedHead=false clone --quiet /halfulp.bundle halfulp
    cd halfulp
    git fetch --quiet /halfulp.bundle HEAD
    git checkout --quiet FETCH_HEAD
    ./dev run audit avg_pool2d golden/examples/x.npy --kernel 3 --stride 2 --ceil-mode \
        --got torch=golden/examples/torch.npy
    ./dev test -rsfE "$@"' bash "$@"
