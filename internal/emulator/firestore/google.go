package firestore

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
)

// Google is a running copy of Google's Firestore emulator.
type Google struct {
	addr   string
	kill   context.CancelFunc
	exited chan struct{}
}

// StartGoogle runs Google's emulator on addr and waits until it is ready. Port
// 0 picks a free port, and an empty rulesFile lets every client do anything.
// ctx bounds only the wait: the emulator runs until Close or, on Linux, until
// this process dies. If it is not installed, the error wraps [ErrNoGoogle].
func StartGoogle(ctx context.Context, addr, rulesFile string) (*Google, error) {
	java, jar, err := findGoogle()
	if err != nil {
		return nil, err
	}
	free, err := freeAddr(addr)
	if err != nil {
		return nil, fmt.Errorf("start Google's Firestore emulator: %w", err)
	}
	args := []string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", // These two shorten start-up.
		"-XX:-UsePerfData", // A killed JVM would leave its file behind.
		"-Duser.language=en",
		"-cp", jar, "com.google.cloud.datastore.emulator.firestore.CloudFirestore",
		"--host=" + free.IP.String(), "--port=" + strconv.Itoa(free.Port),
	}
	if rulesFile != "" {
		if _, err := os.Stat(rulesFile); err != nil {
			return nil, fmt.Errorf("read the Firestore rules: %w", err)
		}
		args = append(args, "--rules="+rulesFile)
	}

	life, kill := context.WithCancel(context.Background())
	g := &Google{addr: free.String(), kill: kill, exited: make(chan struct{})}
	log := &startupLog{ready: make(chan struct{})}
	cmd := exec.CommandContext(life, java, args...)
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	var exit error
	go func() {
		// To Linux the parent is the thread that started the child, so that
		// thread must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(g.exited)
		exit = cmd.Run()
	}()

	select {
	case <-log.ready:
		return g, nil
	case <-g.exited:
		if err = exit; err == nil {
			err = fmt.Errorf("%s exited", java)
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	g.Close()
	return nil, fmt.Errorf("start Google's Firestore emulator: %w\n%s", err, log.text)
}

// Addr is the host and port that the emulator listens on.
func (g *Google) Addr() string { return g.addr }

// Close stops the emulator and waits for it to exit. It may be called twice.
func (g *Google) Close() {
	g.kill()
	<-g.exited
}

// freeAddr resolves addr by listening on it for a moment, which also reports a
// port in use more plainly than the JVM would.
func freeAddr(addr string) (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	return listener.Addr().(*net.TCPAddr), listener.Close()
}

// startupLog keeps the emulator's output until it says that it is ready, and
// discards the rest.
type startupLog struct {
	text  []byte
	ready chan struct{}
	done  bool
}

func (l *startupLog) Write(p []byte) (int, error) {
	if !l.done {
		l.text = append(l.text, p...)
		if l.done = bytes.Contains(l.text, []byte("now running")); l.done {
			close(l.ready)
		}
	}
	return len(p), nil
}
