package firestore

import (
	"testing"
	"testing/synctest"
	"time"

	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testDatabase = "projects/demo-locks/databases/(default)"

// A scene drives a store on synctest's clock. Each read and commit runs until
// it finishes or blocks, and delivers its outcome on a channel.
type scene struct {
	t     *testing.T
	store *store
}

func play(t *testing.T, script func(t *testing.T, s scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := scene{t, newStore()}
		script(t, s)
		time.Sleep(lifeLimit)
		synctest.Wait()
		assert.Empty(t, s.store.claims, "claims left behind")
		assert.Empty(t, s.store.transactions, "transactions left behind")
	})
}

func (s scene) begin() []byte { return s.retry(nil) }

func (s scene) retry(id []byte) []byte {
	reply, err := s.store.begin(s.t.Context(), &pb.BeginTransactionRequest{
		Database: testDatabase,
		Options: &pb.TransactionOptions{
			Mode: &pb.TransactionOptions_ReadWrite_{ReadWrite: &pb.TransactionOptions_ReadWrite{RetryTransaction: id}},
		},
	})
	require.NoError(s.t, err)
	return reply.GetTransaction()
}

// reader begins a transaction that holds a read lock on the document.
func (s scene) reader(doc string) []byte {
	id := s.begin()
	require.NoError(s.t, <-s.read(id, doc))
	return id
}

func (s scene) read(id []byte, doc string) <-chan error {
	req := &pb.BatchGetDocumentsRequest{Database: testDatabase, Documents: []string{testDatabase + "/documents/c/" + doc}}
	if id != nil {
		req.ConsistencySelector = &pb.BatchGetDocumentsRequest_Transaction{Transaction: id}
	}
	return launch(func() error {
		_, err := s.store.get(s.t.Context(), req)
		return err
	})
}

func (s scene) commit(id []byte, doc string) <-chan error {
	write := &pb.Write{Operation: &pb.Write_Delete{Delete: testDatabase + "/documents/c/" + doc}}
	return launch(func() error {
		_, err := s.store.commit(s.t.Context(), &pb.CommitRequest{Database: testDatabase, Transaction: id, Writes: []*pb.Write{write}})
		return err
	})
}

func (s scene) rollback(id []byte) {
	_, err := s.store.rollback(s.t.Context(), &pb.RollbackRequest{Database: testDatabase, Transaction: id})
	require.NoError(s.t, err)
}

func launch(rpc func() error) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- rpc() }()
	synctest.Wait()
	return outcome
}

func TestOlderCommitAbortsAYoungerReader(t *testing.T) {
	play(t, func(t *testing.T, s scene) {
		older, younger, bystander := s.reader("a"), s.reader("a"), s.reader("b")
		require.NoError(t, <-s.commit(older, "a"))
		require.ErrorIs(t, <-s.read(younger, "c"), errWounded)
		require.ErrorIs(t, <-s.commit(younger, "b"), errWounded)
		require.NoError(t, <-s.commit(bystander, "b"))
	})
}

func TestYoungerCommitWaitsForAnOlderReader(t *testing.T) {
	play(t, func(t *testing.T, s scene) {
		older, younger := s.reader("a"), s.reader("a")
		waiting := s.commit(younger, "a")
		require.Empty(t, waiting)
		s.rollback(older)
		require.NoError(t, <-waiting)
	})
}

func TestCrossedCommitsDoNotDeadlock(t *testing.T) {
	play(t, func(t *testing.T, s scene) {
		older, younger := s.reader("a"), s.reader("b")
		waiting := s.commit(younger, "a")
		require.NoError(t, <-s.commit(older, "b"))
		require.ErrorIs(t, <-waiting, errWounded)
	})
}

func TestRetryKeepsTheAgeOfTheFirstAttempt(t *testing.T) {
	play(t, func(t *testing.T, s scene) {
		first, rival := s.begin(), s.reader("a")
		s.rollback(first)
		second := s.retry(first)
		s.rollback(second)
		require.NoError(t, <-s.commit(s.retry(second), "a"))
		require.ErrorIs(t, <-s.commit(rival, "a"), errWounded)
	})
}

func TestPlainCommitWaitsForLocksAndLaterReadersQueueBehindIt(t *testing.T) {
	play(t, func(t *testing.T, s scene) {
		holder := s.reader("a")
		commit := s.commit(nil, "a")
		read := s.read(s.begin(), "a")
		require.NoError(t, <-s.read(nil, "a"), "a plain read takes no lock")
		require.Empty(t, commit)
		require.Empty(t, read)

		require.NoError(t, <-s.commit(holder, "a"))
		require.NoError(t, <-commit)
		require.NoError(t, <-read)
	})
}

func TestWaitForALockIsLimited(t *testing.T) {
	play(t, func(t *testing.T, s scene) {
		s.reader("a")
		start := time.Now()
		require.ErrorIs(t, <-s.commit(nil, "a"), errLockWait)
		assert.Equal(t, 20*time.Second, time.Since(start))
	})
}

func TestIdleTransactionExpiresAndFreesItsLocks(t *testing.T) {
	play(t, func(t *testing.T, s scene) {
		idle := s.reader("a")
		time.Sleep(59 * time.Second)
		waiting := s.commit(nil, "a")
		require.Empty(t, waiting)
		require.NoError(t, <-waiting)
		require.ErrorIs(t, <-s.commit(idle, "a"), errFinished)
	})
}

func TestBusyTransactionExpiresAtTheEndOfItsLife(t *testing.T) {
	play(t, func(t *testing.T, s scene) {
		busy := s.begin()
		for range 5 {
			time.Sleep(50 * time.Second)
			require.NoError(t, <-s.read(busy, "a"))
		}
		time.Sleep(21 * time.Second)
		require.ErrorIs(t, <-s.read(busy, "a"), errFinished)
	})
}
