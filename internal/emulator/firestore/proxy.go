package firestore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Proxy serves on addr and forwards to the emulator at upstream, a host and
// port. Each RPC keeps its caller's authorization.
func Proxy(addr, upstream string) (*Server, error) {
	if _, _, err := net.SplitHostPort(upstream); err != nil {
		return nil, fmt.Errorf("upstream Firestore: %w", err)
	}
	conn, err := dial(upstream)
	if err != nil {
		return nil, err
	}
	return serve(addr, proxy{conn, pb.NewFirestoreClient(conn)})
}

type proxy struct {
	conn   *grpc.ClientConn
	client pb.FirestoreClient
}

func (p proxy) begin(ctx context.Context, req *pb.BeginTransactionRequest) (*pb.BeginTransactionResponse, error) {
	return p.client.BeginTransaction(forward(ctx), req)
}

func (p proxy) get(ctx context.Context, req *pb.BatchGetDocumentsRequest) ([]*pb.BatchGetDocumentsResponse, error) {
	stream, err := p.client.BatchGetDocuments(forward(ctx), req)
	if err != nil {
		return nil, err
	}
	return receiveAll(stream.Recv)
}

func (p proxy) query(ctx context.Context, req *pb.RunQueryRequest) ([]*pb.RunQueryResponse, error) {
	stream, err := p.client.RunQuery(forward(ctx), req)
	if err != nil {
		return nil, err
	}
	return receiveAll(stream.Recv)
}

func (p proxy) commit(ctx context.Context, req *pb.CommitRequest) (*pb.CommitResponse, error) {
	return p.client.Commit(forward(ctx), req)
}

func (p proxy) rollback(ctx context.Context, req *pb.RollbackRequest) (*emptypb.Empty, error) {
	return p.client.Rollback(forward(ctx), req)
}

func (p proxy) close() { p.conn.Close() }

// forward passes on the headers that say who is calling and for which database.
func forward(ctx context.Context) context.Context {
	headers := metadata.MD{}
	for _, key := range []string{"authorization", "google-cloud-resource-prefix", "x-goog-request-params"} {
		headers.Set(key, metadata.ValueFromIncomingContext(ctx, key)...)
	}
	return metadata.NewOutgoingContext(ctx, headers)
}

func receiveAll[Reply any](receive func() (Reply, error)) ([]Reply, error) {
	var replies []Reply
	for {
		reply, err := receive()
		if errors.Is(err, io.EOF) {
			return replies, nil
		}
		if err != nil {
			return nil, err
		}
		replies = append(replies, reply)
	}
}
