package store

import (
	"context"

	"cloud.google.com/go/firestore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Mode is how a transaction is kept apart from those of other instances.
type Mode string

const (
	// Locking is Firestore's own RunTransaction: what it reads stays locked until it
	// commits.
	Locking Mode = "locking"
	// Optimistic reads without locks, and commits only if the documents that it
	// writes are still as it read them. One that is only read is not checked, so a
	// change must write each document that its writes depend on.
	Optimistic Mode = "optimistic"
)

// transact makes one attempt: decide reads and writes documents, and what it wrote
// is committed whole or not at all.
func (m Mode) transact(ctx context.Context, client *firestore.Client, decide func(*documents) error) error {
	if m == Optimistic {
		return optimistically(ctx, client, decide)
	}
	return withLocks(ctx, client, decide)
}

func withLocks(ctx context.Context, client *firestore.Client, decide func(*documents) error) error {
	return client.RunTransaction(ctx, func(_ context.Context, tx *firestore.Transaction) error {
		docs := newDocuments(client, tx.GetAll)
		err := decide(docs)
		for key, doc := range docs.written {
			switch {
			case err != nil:
			case doc == nil:
				err = tx.Delete(docs.ref(key))
			default:
				err = tx.Set(docs.ref(key), doc)
			}
		}
		return hideAbort(err)
	}, firestore.MaxAttempts(1))
}

// NoClientBackoff is an interceptor for the client that a Store is given. After an
// abort RunTransaction sleeps for up to a second, even on its last attempt, and
// the whole queue would wait with it. The Store has a shorter pause of its own.
func NoClientBackoff(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	return hideAbort(invoke(ctx, method, req, reply, cc, opts...))
}

// hideAbort turns an abort into a conflict that the client does not know.
func hideAbort(err error) error {
	if status.Code(err) == codes.Aborted {
		return status.Error(codes.FailedPrecondition, "aborted: "+status.Convert(err).Message())
	}
	return err
}
