package firestore

import (
	"context"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"google.golang.org/protobuf/types/known/emptypb"
)

// front is the gRPC service. It takes each RPC past the hook to the backend,
// and counts what the backend did.
type front struct {
	pb.UnimplementedFirestoreServer
	server *Server
}

func (f *front) BeginTransaction(ctx context.Context, req *pb.BeginTransactionRequest) (*pb.BeginTransactionResponse, error) {
	return intercept(ctx, f.server, RPC{Method: "BeginTransaction"}, func(ctx context.Context) (*pb.BeginTransactionResponse, error) {
		return f.server.backend.begin(ctx, req)
	})
}

func (f *front) Rollback(ctx context.Context, req *pb.RollbackRequest) (*emptypb.Empty, error) {
	return intercept(ctx, f.server, RPC{Method: "Rollback"}, func(ctx context.Context) (*emptypb.Empty, error) {
		return f.server.backend.rollback(ctx, req)
	})
}

func (f *front) Commit(ctx context.Context, req *pb.CommitRequest) (*pb.CommitResponse, error) {
	rpc := RPC{Method: "Commit", Documents: targets(req.GetWrites())}
	return intercept(ctx, f.server, rpc, func(ctx context.Context) (*pb.CommitResponse, error) {
		reply, err := f.server.backend.commit(ctx, req)
		if err == nil {
			f.server.writes.Add(int64(len(req.GetWrites())))
			f.server.commits.Add(1)
		}
		return reply, err
	})
}

func (f *front) BatchGetDocuments(req *pb.BatchGetDocumentsRequest, stream pb.Firestore_BatchGetDocumentsServer) error {
	rpc := RPC{Method: "BatchGetDocuments", Documents: req.GetDocuments()}
	replies, err := intercept(stream.Context(), f.server, rpc, func(ctx context.Context) ([]*pb.BatchGetDocumentsResponse, error) {
		replies, err := f.server.backend.get(ctx, req)
		for _, reply := range replies {
			if reply.GetResult() != nil {
				f.server.reads.Add(1)
			}
		}
		return replies, err
	})
	if err != nil {
		return err
	}
	return sendAll(stream.Send, replies)
}

func (f *front) RunQuery(req *pb.RunQueryRequest, stream pb.Firestore_RunQueryServer) error {
	replies, err := intercept(stream.Context(), f.server, RPC{Method: "RunQuery"}, func(ctx context.Context) ([]*pb.RunQueryResponse, error) {
		replies, err := f.server.backend.query(ctx, req)
		if err != nil {
			return nil, err
		}
		var found int64
		for _, reply := range replies {
			if reply.GetDocument() != nil {
				found++
			}
		}
		f.server.reads.Add(max(found, 1))
		return replies, nil
	})
	if err != nil {
		return err
	}
	return sendAll(stream.Send, replies)
}

func sendAll[Reply any](send func(Reply) error, replies []Reply) error {
	for _, reply := range replies {
		if err := send(reply); err != nil {
			return err
		}
	}
	return nil
}

// targets returns the name of the document that each write changes.
func targets(writes []*pb.Write) []string {
	names := make([]string, len(writes))
	for i, w := range writes {
		switch op := w.GetOperation().(type) {
		case *pb.Write_Update:
			names[i] = op.Update.GetName()
		case *pb.Write_Delete:
			names[i] = op.Delete
		case *pb.Write_Transform:
			names[i] = op.Transform.GetDocument()
		}
	}
	return names
}
