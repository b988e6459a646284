package firestore_test

import (
	"os"
	"testing"

	sdk "cloud.google.com/go/firestore"
	pb "cloud.google.com/go/firestore/apiv1/firestorepb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hadome/hadome/internal/emulator/firestore"
	"github.com/hadome/hadome/internal/emulator/firestore/firestoretest"
)

func TestMain(m *testing.M) { os.Exit(firestoretest.Main(m)) }

type data = map[string]any

func dial(t testing.TB, srv *firestore.Server) *grpc.ClientConn {
	t.Helper()
	conn, err := firestore.Dial(srv.Addr())
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func clientOn(t testing.TB, conn *grpc.ClientConn, project, database string) *sdk.Client {
	t.Helper()
	client, err := sdk.NewClientWithDatabase(t.Context(), project, database, option.WithGRPCConn(conn))
	require.NoError(t, err)
	return client
}

func newClient(t testing.TB, srv *firestore.Server) *sdk.Client {
	t.Helper()
	return clientOn(t, dial(t, srv), firestoretest.Project(), sdk.DefaultDatabaseID)
}

// newRawClient is for requests that the Go client cannot be made to send.
func newRawClient(t *testing.T, srv *firestore.Server) (client pb.FirestoreClient, database string) {
	t.Helper()
	return pb.NewFirestoreClient(dial(t, srv)), "projects/" + firestoretest.Project() + "/databases/(default)"
}

// onBoth runs test against the embedded store and against Google's emulator.
func onBoth(t *testing.T, test func(t *testing.T, client *sdk.Client)) {
	t.Helper()
	firestoretest.Each(t, func(t *testing.T, srv *firestore.Server) { test(t, newClient(t, srv)) })
}

func set(t *testing.T, doc *sdk.DocumentRef, content data, options ...sdk.SetOption) *sdk.WriteResult {
	t.Helper()
	result, err := doc.Set(t.Context(), content, options...)
	require.NoError(t, err)
	return result
}

// read returns nil for a document that does not exist.
func read(t *testing.T, doc *sdk.DocumentRef) data {
	t.Helper()
	snapshot, err := doc.Get(t.Context())
	if status.Code(err) == codes.NotFound {
		return nil
	}
	require.NoError(t, err)
	return snapshot.Data()
}

func errOf[T any](_ T, err error) error { return err }

func assertCode(t *testing.T, want codes.Code, err error) {
	t.Helper()
	assert.Equal(t, want.String(), status.Code(err).String(), "error: %v", err)
}
