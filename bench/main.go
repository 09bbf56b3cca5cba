//go:build linux

// Bench times the built program wherever a user waits, at a usual size and at
// ten times that, against a model that answers at once. It prints a Markdown table.
//
//	go run ./bench [-binary PATH] [-runs N] [-peers] [PATTERN]
//
// With -peers it installs other agents with npm, and compares the program with
// them and with ./floor instead. Without it, workloads beside a peer need rg or
// gemini on PATH, and those on PostgreSQL a database in POLLUX_BENCH_STORE.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// workload prepares a world of size n and returns what to time in it, or nil
// if it cannot run on this machine.
type workload struct {
	name    string // with N for the size
	usual   int    // 0 if it has no size
	prepare func(w *world, n int) func() time.Duration
}

func main() {
	binary := flag.String("binary", "", "the program to time, instead of a new build")
	runs := flag.Int("runs", 5, "how many runs to take the median of")
	peers := flag.Bool("peers", false, "compare with other agents, which npm installs in the user's cache folder")
	flag.Parse()
	pattern := regexp.MustCompile(flag.Arg(0))
	scratch := must(os.MkdirTemp("", "pollux-bench"))
	defer os.RemoveAll(scratch)
	if *binary == "" {
		*binary = build(scratch, "pollux/cmd/pollux")
	}
	*binary = must(filepath.Abs(*binary))
	if *peers {
		compare(pollux(*binary), floor(build(scratch, "pollux/bench/floor")), installPeers(), scratch, pattern, *runs)
		return
	}

	fmt.Println("| Workload | N | ms | MB | ms at 10 N | MB at 10 N |\n|---|--:|--:|--:|--:|--:|")
	for _, load := range slices.Concat(sessionWorkloads(), toolWorkloads(), undoWorkloads(), frontEndWorkloads(), remoteWorkloads()) {
		if !pattern.MatchString(load.name) {
			continue
		}
		usual := measure(*binary, scratch, load, load.usual, *runs)
		switch {
		case usual == "":
			fmt.Fprintln(os.Stderr, "skipped:", load.name)
		case load.usual == 0:
			fmt.Printf("| %s | | %s | | |\n", load.name, usual)
		default:
			fmt.Printf("| %s | %d | %s | %s |\n", load.name, load.usual, usual, measure(*binary, scratch, load, 10*load.usual, *runs))
		}
	}
	if pattern.MatchString("bytes") {
		reportBytes(*binary, scratch)
	}
}

func build(dir, program string) (binary string) {
	binary = filepath.Join(dir, filepath.Base(program))
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", binary, program)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(cmd.Run())
	return binary
}

// measure returns the median time and the peak memory as two cells.
func measure(binary, scratch string, load workload, n, runs int) string {
	w := newWorld(binary, scratch)
	defer w.close()
	run := load.prepare(w, n)
	if run == nil {
		return ""
	}
	// Watching memory takes time, so that is done on the run that warms the caches.
	w.watching = true
	run()
	w.watching = false
	return fmt.Sprintf("%.1f | %d", medianMS(run, runs), w.peakKB>>10)
}

func medianMS(run func() time.Duration, runs int) float64 {
	times := make([]time.Duration, runs)
	for i := range times {
		times[i] = run()
	}
	slices.Sort(times)
	return times[runs/2].Seconds() * 1000
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

// must and check end the benchmark: a figure from a failed run would be false.
func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func expect(holds bool, format string, args ...any) {
	if !holds {
		panic(fmt.Sprintf(format, args...))
	}
}
