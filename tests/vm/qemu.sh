# Starts QEMU on a kernel and an initramfs.
# shellcheck shell=sh

qemu_program() {
	case $1 in
	amd64) echo qemu-system-x86_64 ;;
	arm64) echo qemu-system-aarch64 ;;
	esac
}

# Some virtual machines offer a /dev/kvm with no hardware behind it, on which a stock kernel hangs.
kvm_works() {
	grep -qwE 'vmx|svm' /proc/cpuinfo && (: <>/dev/kvm) 2>/dev/null
}

# A nanosecond for each instruction, however slow or busy the host is, and no waiting while idle.
# Under it QEMU 7.2 lets one CPU starve the others, so it is for guests that have only one.
counted_clock='-icount shift=0,sleep=off'

# qemu_machine ARCH CPUS
qemu_machine() {
	case $1-$2 in
	amd64-*)
		if kvm_works; then
			echo -M q35 -accel kvm -cpu host
		else
			# QEMU 7.2 can leave garbage in the flags after cmpxchg16b, which crashes Linux 6.12.
			# With a thread for each CPU, it can also go on running the int3 that Linux puts
			# in its code while patching it, and the guest then dies or hangs.
			echo -M q35 -accel tcg,thread=single -cpu qemu64,cx16=off
			[ "$2" != 1 ] || echo "$counted_clock"
		fi
		;;
	# The emulated PMU counts instructions only with that clock.
	arm64-1) echo -M virt -accel tcg -cpu cortex-a57,pmu=on "$counted_clock" ;;
	arm64-*) echo -M virt -accel tcg -cpu cortex-a57,pmu=off ;;
	esac
}

# qemu_exec ARCH CPUS SECONDS KERNEL_ARGS
# Replaces the shell with a guest that boots ./vmlinuz and ./initramfs, and writes its console and
# each of its ports to a file of that name. Unlike a pipe, a file never makes the guest wait.
qemu_exec() {
	console=ttyS0
	[ "$1" = amd64 ] || console=ttyAMA0
	ports=
	for port in stdout stderr files status; do
		ports="$ports -chardev file,id=$port,path=$port,append=on"
		ports="$ports -device virtserialport,chardev=$port,name=$port"
	done
	# The root is unpacked into a tmpfs, which may fill only half of the memory.
	megabytes=$((2048 + 3 * $(wc -c <initramfs) / 1048576))
	# shellcheck disable=SC2046,SC2086 # Lists of words.
	exec timeout --foreground -k 5 "$3" "$(qemu_program "$1")" $(qemu_machine "$1" "$2") \
		-smp "$2" -m $megabytes -nodefaults -no-user-config -display none -nic none -no-reboot \
		-serial file:console -device virtio-serial-pci,max_ports=5 $ports \
		-kernel vmlinuz -initrd initramfs \
		-append "console=$console quiet panic=-1 oops=panic no_timer_check cryptomgr.notests $4"
}
