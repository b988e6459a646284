package store

import (
	"context"
	"maps"
	"slices"

	"cloud.google.com/go/firestore"
)

// Mode is how a transaction is kept apart from those of other instances.
type Mode string

// Locking is Firestore's own RunTransaction: what it reads stays locked until it
// commits.
const Locking Mode = "locking"

// transact makes one attempt: decide reads and writes docs, and what it wrote is
// committed whole or not at all.
func (Mode) transact(ctx context.Context, client *firestore.Client, decide func(*documents) error) error {
	return client.RunTransaction(ctx, func(_ context.Context, tx *firestore.Transaction) error {
		docs := newDocuments(client, tx.GetAll)
		if err := decide(docs); err != nil {
			return err
		}
		for _, key := range slices.Sorted(maps.Keys(docs.written)) {
			var err error
			if doc := docs.written[key]; doc == nil {
				err = tx.Delete(client.Doc(key))
			} else {
				err = tx.Set(client.Doc(key), doc)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, firestore.MaxAttempts(1)) // the client's own retries sleep for up to a second, and more
}
