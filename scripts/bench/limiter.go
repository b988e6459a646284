package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"
)

const peerDir = "scripts/bench/peer"

func installLimiter(ctx context.Context) error {
	if _, err := os.Stat(peerDir + "/node_modules"); err == nil {
		return nil
	}
	cmd := exec.CommandContext(ctx, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")
	cmd.Dir = peerDir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci: %w\n%s", err, out)
	}
	return nil
}

// verdict is one line of the peer's output.
type verdict struct {
	UID      string
	Admitted bool
	Error    string
}

// limiter is npm's firebase-functions-rate-limiter in a Node process, which is
// given a uid a line and answers each with a verdict.
var limiter = contender{"npm limiter", func(ctx context.Context, a arena) (*instance, error) {
	cmd := exec.CommandContext(ctx, "node", peerDir+"/limiter.js", a.project, strconv.Itoa(noCap), strconv.Itoa(a.globalCap))
	cmd.Env = append(os.Environ(), "FIRESTORE_EMULATOR_HOST="+a.addr, "METADATA_SERVER_DETECTION=none", "GCLOUD_PROJECT="+a.project, "FIREBASE_CONFIG={}")
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	verdicts := json.NewDecoder(out)
	if err := verdicts.Decode(&verdict{}); err != nil { // the first says that it is ready
		return nil, errors.Join(fmt.Errorf("the limiter did not start: %w", err), cmd.Wait())
	}

	var waiting sync.Map // a channel by uid; no user has two calls at once
	go func() {
		for v := (verdict{}); verdicts.Decode(&v) == nil; v = (verdict{}) {
			if reply, ok := waiting.LoadAndDelete(v.UID); ok {
				reply.(chan verdict) <- v
			}
		}
	}()
	return &instance{
		call: func(_ context.Context, uid string) (bool, error) {
			reply := make(chan verdict, 1)
			waiting.Store(uid, reply)
			if _, err := fmt.Fprintln(in, uid); err != nil {
				return false, err
			}
			select {
			case v := <-reply:
				if v.Error != "" {
					return false, errors.New(v.Error)
				}
				if v.Admitted {
					time.Sleep(a.modelTime)
				}
				return v.Admitted, nil
			case <-time.After(deadline):
				return false, context.DeadlineExceeded
			}
		},
		close: func() error { return errors.Join(in.Close(), cmd.Wait()) },
	}, nil
}}
