package firestore

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

const maxRequestBytes = 10 << 20

// A backend answers the RPCs that the hook lets through. Streams are collected
// into slices, so that a reply can be counted or lost as a whole.
type backend interface {
	begin(context.Context, *pb.BeginTransactionRequest) (*pb.BeginTransactionResponse, error)
	get(context.Context, *pb.BatchGetDocumentsRequest) ([]*pb.BatchGetDocumentsResponse, error)
	query(context.Context, *pb.RunQueryRequest) ([]*pb.RunQueryResponse, error)
	commit(context.Context, *pb.CommitRequest) (*pb.CommitResponse, error)
	rollback(context.Context, *pb.RollbackRequest) (*emptypb.Empty, error)
	close()
}

// Server is a Firestore endpoint. Its methods are safe for concurrent use.
type Server struct {
	addr    string
	grpc    *grpc.Server
	backend backend
	hook    atomic.Pointer[func(RPC) Fault]

	// life ends at Close. It bounds the RPCs that outlast their callers.
	life context.Context
	end  context.CancelFunc

	rpcs, reads, writes, commits atomic.Int64
}

// Stats counts a server's work since it started. An RPC that was handled counts
// in full even if its reply was lost.
type Stats struct {
	RPCs    int64 // calls of the five served RPCs, failed ones too
	Reads   int64 // documents, as billed: a missing one or an empty query is one
	Writes  int64 // documents written or deleted
	Commits int64 // commits that succeeded
}

// Start serves an empty store on addr, such as "127.0.0.1:0".
func Start(addr string) (*Server, error) {
	return serve(addr, newStore())
}

// Serve serves an empty store on a listener, which may be one in memory.
func Serve(listener net.Listener) *Server { return serveOn(listener, newStore()) }

func serve(addr string, b backend) (*Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		b.close()
		return nil, fmt.Errorf("serve Firestore: %w", err)
	}
	return serveOn(listener, b), nil
}

func serveOn(listener net.Listener, b backend) *Server {
	s := &Server{
		addr:    listener.Addr().String(),
		grpc:    grpc.NewServer(grpc.MaxRecvMsgSize(maxRequestBytes), grpc.WaitForHandlers(true)),
		backend: b,
	}
	s.life, s.end = context.WithCancel(context.Background())
	pb.RegisterFirestoreServer(s.grpc, &front{server: s})
	go s.grpc.Serve(listener) //nolint:errcheck // it ends at Close, and clients report a dead listener
	return s
}

// Addr is the host and port that the server listens on.
func (s *Server) Addr() string { return s.addr }

// Close stops the server and fails the RPCs in flight. It may be called twice.
func (s *Server) Close() {
	s.end()
	s.grpc.Stop()
	s.backend.close()
}

// Stats returns the counts so far.
func (s *Server) Stats() Stats {
	return Stats{RPCs: s.rpcs.Load(), Reads: s.reads.Load(), Writes: s.writes.Load(), Commits: s.commits.Load()}
}
