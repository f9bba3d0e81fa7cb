# Says which tests run on which kernel, as arguments for tests/vm/suite: one on each line.
# Tests that depend on speed, a disk, a network or a compiler are in no plan.
# shellcheck shell=sh

# Without sched_exit_tp, which these kernels lack, the BPF source finds the ends of waits otherwise.
waits='threads_that_never*|a_convoy*|a_timer*|a_sleep_that*|a_stopped*|a_thread_that_execs*'
probes='a_kprobe*|a_uprobe_counts*|a_uprobe_sums*|a_field*|system_calls*|a_filter_applies*'
unwinding='stacks_go_through*|a_hundred*|stubs*|a_frame_larger*|the_kernels_chain*|a_call_that*'

# The quick level.
quick_plan() {
	case $1 in
	6.1)
		cat <<-END
			live/scheduler.test:threads_that_never* bpf workload-nofp|a_convoy* bpf
			live/any-event.test:a_kprobe*
			live/harm.test:a_tight*
			vm/whole-host
			vm/hotplug:a_cpu_that* bpf|a_cpu_that_was*
			vm/restricted:at_paranoia_[123]*|at_paranoia* 0|cap_perfmon*|hidden*|*over ENOSYS|*named EPERM
		END
		;;
	6.1-lockdown) echo vm/restricted ;;
	6.1-arm64)
		cat <<-END
			vm/pmu
			live/stacks.test:stacks_go_through_a_signal* bpf
			live/scheduler.test:threads_that_never* bpf workload-nofp
			vm/bare-root
		END
		;;
	esac
}

full_plan() {
	case $1 in
	*-lockdown) echo vm/restricted && return ;;
	esac
	cat <<-END
		live/events.test:page_faults_are_exact*|fifty*|a_tracepoint_is_counted*|tracefs*
		live/stacks.test:$unwinding|a_binary_keeps*|generated_code_is_named*
		live/scheduler.test:$waits|it_works_inside*
		live/any-event.test:$probes
		live/selection.test:a_thread_name*|a_process_that_starts*|a_command_is*|a_cgroup*
		live/lifecycle.test:the_signature*|a_signal*|the_commands_status*
		live/doctor.test:what_it_says*|it_mounts*
		live/harm.test:a_tight*
		vm/whole-host
		vm/bare-root
	END
	case $1 in
	*-arm64) echo vm/pmu ;;
	*) echo vm/hotplug ;;
	esac
	echo vm/restricted
}
