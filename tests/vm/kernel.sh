# Names the guest kernels and downloads them.
# shellcheck shell=sh

# Name, Debian suite, architecture.
kernels='5.10 bullseye amd64
6.1 bookworm amd64
6.12 bookworm-backports amd64
6.1-arm64 bookworm arm64
6.12-arm64 bookworm-backports arm64'

# What the guest's output ports need, and FUSE. Each kernel has some built in.
kernel_modules='virtio virtio_ring virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci
virtio_console fuse'

kernel_names() {
	echo "$kernels" | cut -d ' ' -f 1 | xargs
}

# Prints the suite and the architecture of a kernel, or nothing.
kernel_row() {
	echo "$kernels" | awk -v name="$1" '$1 "" == name { print $2, $3 }'
}

# kernel_download NAME SUITE ARCH FOLDER
# Leaves vmlinuz, config and modules/ in FOLDER.
kernel_download() {
	apt_open "$4.apt" "$2" "$3"
	package=$(apt_depends "linux-image-cloud-$3" | grep "^linux-image-${1%-"$3"}\.") ||
		skip "Debian's $2 has no cloud kernel $1"
	apt_get download "$package"
	mkdir "$4.files" "$4/modules"
	apt_unpack "$4.files"
	mv "$4.files"/boot/vmlinuz-* "$4/vmlinuz"
	mv "$4.files"/boot/config-* "$4/config"
	for module in $kernel_modules; do
		file=$(find "$4.files" -name "$module.ko" -o -name "$module.ko.xz")
		[ -z "$file" ] || xz -dcf "$file" >"$4/modules/$module.ko"
	done
}
