// Go that calls C, which has no frame pointers, and C that calls back.
package main

/*
#cgo CFLAGS: -O2 -fomit-frame-pointer
extern void calledBack(void);

__attribute__((noinline)) static void c_leaf(void)
{
	for (volatile long i = 0; i < 1000000; i++) {}
}

__attribute__((noinline)) static void c_middle(void) { c_leaf(); calledBack(); __asm__ volatile(""); }
__attribute__((noinline)) static void c_top(void) { c_middle(); __asm__ volatile(""); }
*/
import "C"

import "time"

var sink int

//go:noinline
func goLeaf() {
	for i := 0; i < 1000000; i++ {
		sink += i
	}
}

//export calledBack
func calledBack() { goLeaf() }

//go:noinline
func work() { C.c_top() }

func main() {
	for start := time.Now(); time.Since(start) < 700*time.Millisecond; {
		work()
	}
}
