package firestore

import (
	"cmp"
	"encoding/binary"
	"time"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
)

const (
	idleLimit = 60 * time.Second
	lifeLimit = 270 * time.Second
)

var errFinished = invalid("the transaction has expired or is already finished")

// A transactionID is the serial number of the first attempt, then that of this
// one. A retry reads its age from the id it names, so the store need not
// remember finished transactions.
type transactionID [16]byte

// A transaction is guarded by its store's mutex.
type transaction struct {
	first, serial uint64
	database      string
	claimed       []string
	err           error         // why it ended; nil while it runs
	ended         chan struct{} // closed when err is set

	active   int // RPCs in progress; it is idle at zero
	deadline time.Time
	expiry   *time.Timer // nil for a commit outside a transaction
}

func (tx *transaction) id() transactionID {
	var id transactionID
	binary.BigEndian.PutUint64(id[:8], tx.first)
	binary.BigEndian.PutUint64(id[8:], tx.serial)
	return id
}

func (tx *transaction) olderThan(other *transaction) bool {
	return cmp.Or(cmp.Compare(tx.first, other.first), cmp.Compare(tx.serial, other.serial)) < 0
}

// enter and leave bracket an RPC, during which the transaction is not idle.
func (tx *transaction) enter() {
	tx.active++
	tx.expiry.Reset(time.Until(tx.deadline))
}

func (tx *transaction) leave() {
	if tx.active--; tx.active == 0 && tx.expiry.Stop() {
		tx.expiry.Reset(min(idleLimit, time.Until(tx.deadline)))
	}
}

// The methods below need s.mu held.

// youngest returns a transaction that no client knows of.
func (s *store) youngest() *transaction {
	s.serial++
	return &transaction{first: s.serial, serial: s.serial, ended: make(chan struct{})}
}

// open begins a transaction that a client can name.
func (s *store) open(database string, options *pb.TransactionOptions) (*transaction, error) {
	if err := cmp.Or(only(options, "read_write"), only(options.GetReadWrite(), "retry_transaction")); err != nil {
		return nil, err
	}
	tx := s.youngest()
	if retried := options.GetReadWrite().GetRetryTransaction(); len(retried) > 0 {
		if len(retried) != len(transactionID{}) {
			return nil, invalid("retry_transaction is not the id of a transaction")
		}
		tx.first = binary.BigEndian.Uint64(retried)
	}
	tx.database = database
	tx.deadline = time.Now().Add(lifeLimit)
	tx.expiry = time.AfterFunc(idleLimit, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.finish(tx)
	})
	s.transactions[tx.id()] = tx
	return tx, nil
}

// find returns an open transaction, which may have been aborted.
func (s *store) find(database string, id []byte) (*transaction, error) {
	if len(id) != len(transactionID{}) {
		return nil, invalid("%q is not the id of a transaction", id)
	}
	tx := s.transactions[transactionID(id)]
	switch {
	case tx == nil:
		return nil, errFinished
	case tx.database != database:
		return nil, invalid("the transaction belongs to %s", tx.database)
	}
	return tx, nil
}

// finish ends tx and forgets it.
func (s *store) finish(tx *transaction) {
	s.end(tx, errFinished)
	if tx.expiry != nil {
		tx.expiry.Stop()
		delete(s.transactions, tx.id())
	}
}
