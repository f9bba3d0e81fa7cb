// Writes its own CPU and heap profiles, with a label and an inlined function in them.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"syscall"
)

var kept [][]byte
var sum uint64

//go:noinline
func spin() {
	for i := uint64(0); i < 1000000; i++ {
		sum += i * i
	}
}

func inlined() { spin() }

func usedMs() int64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() / 1e6
}

func work(context.Context) {
	for until := usedMs() + 200; usedMs() < until; {
		inlined()
	}
}

//go:noinline
func hoard() {
	for i := 0; i < 8; i++ {
		kept = append(kept, make([]byte, 1<<20))
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	check(err)
	return file
}

func main() {
	runtime.MemProfileRate = 1
	check(pprof.StartCPUProfile(create("cpu.pprof")))
	pprof.Do(context.Background(), pprof.Labels("handler", "login"), work)
	work(context.Background())
	pprof.StopCPUProfile()
	hoard()
	runtime.GC()
	check(pprof.WriteHeapProfile(create("heap.pprof")))
}
