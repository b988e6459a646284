package store

import (
	"context"
	"errors"
	"fmt"

	"cloud.google.com/go/firestore"
)

// ErrCorrupt marks a document that is there and cannot be trusted.
var ErrCorrupt = errors.New("unreadable document")

// Document is a struct whose every stored field is named by a firestore tag.
type Document interface {
	// Validate reports whether a document that was read can be trusted.
	Validate() error
}

// Tx is one change's view of a transaction: the documents as the changes before
// it in the group left them.
type Tx struct {
	docs   *documents
	staged map[string]Document
	adrift bool
}

// Get returns the document at key, or the zero D if there is none. The group
// shares the result's maps and slices: copy one before changing it.
func Get[D Document](tx *Tx, key string) (D, error) {
	doc, ok := tx.staged[key]
	if !ok {
		doc, ok = tx.docs.written[key]
	}
	if !ok {
		doc, ok = tx.docs.original[key]
	}
	var d D
	if ok {
		d, _ = doc.(D) // nil, for one deleted
		return d, nil
	}
	if err := tx.docs.fetch(key); err != nil {
		return d, err
	}
	if snap := tx.docs.read[key]; snap.Exists() {
		err := snap.DataTo(&d)
		if err == nil {
			err = d.Validate()
		}
		if err != nil {
			return d, fmt.Errorf("%w: %s: %w", ErrCorrupt, key, err)
		}
	}
	tx.docs.original[key] = d
	return d, nil
}

// Put replaces the document at key.
func (tx *Tx) Put(key string, doc Document) {
	if tx.staged == nil {
		tx.staged = map[string]Document{}
	}
	tx.staged[key] = doc
}

// Delete removes the document at key.
func (tx *Tx) Delete(key string) { tx.Put(key, nil) }

// Adrift reports whether a commit from an earlier run of this change may still
// be applied. Changing any document that it wrote rules that out.
func (tx *Tx) Adrift() bool { return tx.adrift }

type getAll func([]*firestore.DocumentRef) ([]*firestore.DocumentSnapshot, error)

// documents is what one attempt has read, and what it will write.
type documents struct {
	client *firestore.Client
	getAll getAll
	// err is the first failed read, which spoils the attempt for everyone.
	err error

	read     map[string]*firestore.DocumentSnapshot
	original map[string]Document // those of read that have been decoded
	written  map[string]Document // nil deletes
}

func newDocuments(client *firestore.Client, getAll getAll) *documents {
	return &documents{
		client: client, getAll: getAll,
		read:     map[string]*firestore.DocumentSnapshot{},
		original: map[string]Document{},
		written:  map[string]Document{},
	}
}

// unlocked is documents that are read outside any transaction.
func unlocked(ctx context.Context, client *firestore.Client) *documents {
	return newDocuments(client, func(refs []*firestore.DocumentRef) ([]*firestore.DocumentSnapshot, error) {
		return client.GetAll(ctx, refs)
	})
}

// ref is the reference to the document at key, which is built only once.
func (d *documents) ref(key string) *firestore.DocumentRef {
	if snap := d.read[key]; snap != nil {
		return snap.Ref
	}
	return d.client.Doc(key)
}

// fetch reads, in one round trip, those of keys that have not been read.
func (d *documents) fetch(keys ...string) error {
	var wanted []string
	var refs []*firestore.DocumentRef
	for _, key := range keys {
		if _, ok := d.read[key]; !ok {
			d.read[key] = nil
			wanted, refs = append(wanted, key), append(refs, d.client.Doc(key))
		}
	}
	if d.err != nil || len(refs) == 0 {
		return d.err
	}
	var snaps []*firestore.DocumentSnapshot
	snaps, d.err = d.getAll(refs)
	for i, snap := range snaps {
		d.read[wanted[i]] = snap
	}
	return d.err
}
