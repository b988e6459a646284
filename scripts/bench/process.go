package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/hadome/hadome/internal/emulator"
	"github.com/hadome/hadome/internal/emulator/auth"
	"github.com/hadome/hadome/internal/emulator/client"
	"github.com/hadome/hadome/internal/emulator/model"
)

// concurrency is the words preset's.
const concurrency = 80

// process measures the deployed binary: from its start to its first answer, and
// its memory then and with an instance's worth of the largest calls in flight.
func (b *bench) process(ctx context.Context) error {
	if !b.wants("process") {
		return nil
	}
	dir, err := os.MkdirTemp("", "hadome-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "function")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "./scripts/bench/function").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}

	var starts tally
	var idle, full int
	for round := range 9 {
		p, err := coldStart(ctx, b.backends[0], binary, round)
		if err != nil {
			return err
		}
		starts.times, idle, full = append(starts.times, p.first), max(idle, p.idle), max(full, p.full)
	}
	printTable("The deployed binary (9 starts)",
		table.Row{"Start to first answer, median ms", "Slowest ms", "Peak MiB by then", "Peak MiB, 80 largest calls"},
		[]table.Row{{ms(starts.percentile(50)), ms(starts.percentile(100)), idle, full}})
	return nil
}

type footprint struct {
	first      time.Duration
	idle, full int
}

func coldStart(ctx context.Context, on backend, binary string, round int) (f footprint, err error) {
	stack, err := emulator.Start(emulator.Options{Project: fmt.Sprint("demo-process-", round), Firestore: on.Server})
	if err != nil {
		return f, err
	}
	defer stack.Close()
	free, err := net.Listen("tcp", anyPort)
	if err != nil {
		return f, err
	}
	port := free.Addr().(*net.TCPAddr).Port
	call := func(input string) error {
		reply, err := client.Do(ctx, client.Call{URL: fmt.Sprint("http://127.0.0.1:", port), Token: stack.Auth.Put(auth.User{}), Input: input})
		if err == nil && reply.Error != nil {
			err = errors.New(reply.Error.Message)
		}
		return err
	}

	cmd := exec.CommandContext(ctx, binary)
	cmd.Env = []string{"FUNCTION_TARGET=extract", fmt.Sprint("PORT=", port), "GEMINI_API_KEY=stand-in", "GOOGLE_GEMINI_BASE_URL=" + stack.ModelURL}
	for name, value := range stack.Env() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	start := time.Now()
	if err := errors.Join(free.Close(), cmd.Start()); err != nil {
		return f, err
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	for err = syscall.ECONNREFUSED; errors.Is(err, syscall.ECONNREFUSED) && time.Since(start) < deadline; {
		time.Sleep(time.Millisecond)
		err = call(`{"text": "She was reluctant to concede."}`)
	}
	f.first = time.Since(start)
	if err != nil {
		return f, err
	}
	if f.idle, err = peakMiB(cmd.Process.Pid); err != nil {
		return f, err
	}

	// The model answers none until it has them all. 8,000 emoji are longest escaped.
	var arrived atomic.Int64
	all := make(chan struct{})
	stack.Model.Script(func(model.Call) model.Reply {
		if arrived.Add(1) == concurrency {
			close(all)
		}
		return model.Reply{Until: all}
	})
	errs := make([]error, concurrency)
	atOnce(concurrency, func(n int) { errs[n] = call(`{"text":"` + strings.Repeat(`\ud83d\ude00`, 8000) + `"}`) })
	f.full, err = peakMiB(cmd.Process.Pid)
	return f, errors.Join(append(errs, err)...)
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMiB is the most that a process has had resident, rounded up. It needs Linux.
func peakMiB(pid int) (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	m := highWaterMark.FindSubmatch(status)
	if m == nil {
		return 0, errors.Join(errors.New("the process's memory cannot be read"), err)
	}
	kib, err := strconv.Atoi(string(m[1]))
	return (kib + 1023) / 1024, err
}
