// Goroutines that recurse, allocate and read the clock, so that the runtime changes stacks often.
package main

import "time"

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func sum(t *tree) int {
	if t == nil {
		return 1
	}
	return sum(t.left) + sum(t.right)
}

func worker(done chan<- int) {
	total := 0
	for start := time.Now(); time.Since(start) < 1500*time.Millisecond; {
		total += sum(grow(14))
	}
	done <- total
}

func main() {
	done := make(chan int)
	go worker(done)
	go worker(done)
	<-done
	<-done
}
