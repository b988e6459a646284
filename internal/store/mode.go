package store

import (
	"context"
	"reflect"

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
				err = tx.Delete(client.Doc(key))
			default:
				err = tx.Set(client.Doc(key), doc)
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

func optimistically(ctx context.Context, client *firestore.Client, decide func(*documents) error) error {
	docs := unlocked(ctx, client)
	if err := decide(docs); err != nil || len(docs.written) == 0 {
		return err
	}
	batch := client.Batch() //nolint:staticcheck // nothing else commits atomically without a transaction
	for key, doc := range docs.written {
		switch ref, read := client.Doc(key), docs.read[key]; {
		case doc == nil && read.Exists():
			batch.Delete(ref, firestore.LastUpdateTime(read.UpdateTime))
		case doc == nil:
			batch.Delete(ref)
		case read == nil:
			batch.Set(ref, doc)
		case read.Exists():
			batch.Update(ref, changes(docs.original[key], doc), firestore.LastUpdateTime(read.UpdateTime))
		default:
			batch.Create(ref, doc)
		}
	}
	_, err := batch.Commit(ctx)
	return err
}

// changes is the fields in which doc differs from was, or all if was is nil. Set
// would be simpler, but takes no precondition. The first field is always among
// them, since an update needs one.
func changes(was, doc Document) []firestore.Update {
	before, after := reflect.ValueOf(was), reflect.ValueOf(doc)
	var updates []firestore.Update
	for _, f := range reflect.VisibleFields(after.Type()) {
		name := f.Tag.Get("firestore")
		if name == "" {
			continue
		}
		value := after.FieldByIndex(f.Index).Interface()
		if updates == nil || was == nil || !reflect.DeepEqual(before.FieldByIndex(f.Index).Interface(), value) {
			updates = append(updates, firestore.Update{FieldPath: firestore.FieldPath{name}, Value: value})
		}
	}
	return updates
}
