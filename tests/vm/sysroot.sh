# Downloads the libraries and programs of another architecture, to link against and to run in guests.
# shellcheck shell=sh

sysroot_suite=bookworm
sysroot_packages='libc6-dev libelf-dev libdw-dev libiberty-dev libzstd-dev zlib1g-dev liblzma-dev
libbz2-dev libxxhash-dev libtracefs-dev libtraceevent-dev libbpf-dev libpfm4-dev
libncurses-dev libprotobuf-c-dev libyajl-dev libcmocka-dev
libstdc++6 busybox-static dash jq util-linux coreutils findutils libxml2-utils'

# The name follows the packages, so that a longer list never meets an older cache.
sysroot_name() {
	echo "sysroot-$1-$(echo "$sysroot_suite $sysroot_packages" | cksum | cut -d ' ' -f 1)"
}

# Starts a root folder in which /bin and /usr/bin, and so on, are one.
merge_usr() {
	for folder in bin sbin lib lib32 lib64; do
		mkdir -p "$1/usr/$folder"
		ln -s "usr/$folder" "$1/$folder"
	done
}

# sysroot_download ARCH FOLDER
sysroot_download() {
	apt_open "$2.apt" "$sysroot_suite" "$1"
	# shellcheck disable=SC2086 # A list of words.
	apt_get install --download-only $sysroot_packages
	merge_usr "$2"
	apt_unpack "$2"
	# An absolute link would lead to the host's file.
	find "$2" -lname '/*' | while IFS= read -r link; do
		ln -sfn "$(realpath -ms --relative-to="${link%/*}" "$2$(readlink "$link")")" "$link"
	done
}
