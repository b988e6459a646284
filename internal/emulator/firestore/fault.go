package firestore

import (
	"context"
	"time"

	"google.golang.org/grpc/status"
)

// RPC describes a call to the hook.
type RPC struct {
	Method    string   // "Commit", "BatchGetDocuments" and so on
	Documents []string // full names read or written; none for a query
}

// Fault says what goes wrong with one RPC. The zero Fault is no fault, and
// fields take effect in the order they are listed. Make errors with
// [status.Error]: a client sees any other as Unknown.
type Fault struct {
	// Until holds the RPC until the channel is closed, and lets it go on even if
	// its caller has gone. A client rolls back a transaction whose commit timed
	// out, so that commit lands late only if the Rollback is kept out too.
	Until <-chan struct{}
	// Delay passes before the RPC is handled.
	Delay time.Duration
	// Hang holds the RPC until its caller gives up. It is never handled.
	Hang bool
	// Err is returned instead of handling the RPC.
	Err error
	// LoseReply is returned after handling the RPC, whatever the outcome.
	LoseReply error
}

// SetHook has hook decide the fault of every RPC from now on; nil clears it.
// The hook is called from many goroutines at once, and must not change the
// RPC's Documents.
func (s *Server) SetHook(hook func(RPC) Fault) {
	if hook == nil {
		s.hook.Store(nil)
		return
	}
	s.hook.Store(&hook)
}

// intercept runs handle under the fault that the hook chooses for rpc.
func intercept[Reply any](ctx context.Context, s *Server, rpc RPC, handle func(context.Context) (Reply, error)) (Reply, error) {
	s.rpcs.Add(1)
	hook := s.hook.Load()
	if hook == nil {
		return handle(ctx)
	}
	fault := (*hook)(rpc)
	if fault.Until != nil && !fault.Hang {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
	}

	var none Reply
	if err := fault.wait(ctx); err != nil {
		return none, status.FromContextError(err).Err()
	}
	if fault.Err != nil {
		return none, fault.Err
	}
	reply, err := handle(ctx)
	if fault.LoseReply != nil {
		return none, fault.LoseReply
	}
	return reply, err
}

func (f Fault) wait(ctx context.Context) error {
	if f.Until != nil {
		select {
		case <-f.Until:
		case <-ctx.Done():
		}
	}
	if f.Delay > 0 {
		select {
		case <-time.After(f.Delay):
		case <-ctx.Done():
		}
	}
	if f.Hang {
		<-ctx.Done()
	}
	return ctx.Err()
}
