#!/usr/bin/env bash
# arm_sysroot.sh FOLDER PACKAGE...
# Unpacks Debian's arm64 packages, and what they depend on, into FOLDER/root, and writes meson's
# FOLDER/cross.ini for them. apt keeps its state in FOLDER, so the machine's own stays as it is.
set -euo pipefail

folder=$1
shift
sysroot=$folder/root
libraries=$sysroot/usr/lib/aarch64-linux-gnu

rm -rf "$folder"
mkdir -p "$folder/lists/partial" "$folder/archives/partial" "$sysroot/usr/lib"
ln -s usr/lib "$sysroot/lib"
touch "$folder/status"
apt=(apt-get -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=true
    -o "Dir::State=$folder" -o "Dir::State::status=$folder/status" -o "Dir::Cache=$folder")
# One broken source need not stop the download.
"${apt[@]}" update || true
"${apt[@]}" install -y --download-only --no-install-recommends "$@"
for package in "$folder"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$sysroot"
done
rm -rf "$folder/lists" "$folder/archives" "$folder"/*.bin
find "$libraries" -type l -lname '/*' | while read -r link; do
    ln -sfn "$sysroot$(readlink "$link")" "$link"
done

cat >"$folder/cross.ini" <<END
[binaries]
c = ['aarch64-linux-gnu-gcc', '--sysroot=$sysroot']
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-cpu', 'cortex-a72', '-L', '$sysroot']

[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$libraries/pkgconfig', '$sysroot/usr/share/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
