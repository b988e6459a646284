package firestore_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"testing"

	sdk "cloud.google.com/go/firestore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/hadome/hadome/internal/emulator/firestore"
	"github.com/hadome/hadome/internal/emulator/firestore/firestoretest"
)

// signedIn adds the unsigned token that Google's emulator takes for a user's.
func signedIn(ctx context.Context, uid string) context.Context {
	encode := base64.RawURLEncoding.EncodeToString
	token := encode([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":%q,"user_id":%[1]q}`, uid)) + "."
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
}

func TestRulesKeepEveryClientOut(t *testing.T) {
	srv := firestoretest.Google(t)
	conn, err := grpc.NewClient(srv.Addr(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer conn.Close()

	for _, database := range []string{sdk.DefaultDatabaseID, "hadome"} {
		for who, ctx := range map[string]context.Context{"signed out": t.Context(), "signed in": signedIn(t.Context(), "x")} {
			t.Run(database+"/"+who, func(t *testing.T) {
				project := firestoretest.Project()
				owner, client := clientOn(t, dial(t, srv), project, database), clientOn(t, conn, project, database)
				for _, path := range []string{"hadome/words/days/2026-12-25", "hadome/words/users/x"} {
					doc := client.Doc(path)
					assertCode(t, codes.PermissionDenied, errOf(doc.Create(ctx, data{"n": 0})))
					set(t, owner.Doc(path), data{"n": 1})
					assertCode(t, codes.PermissionDenied, errOf(doc.Get(ctx)))
					assertCode(t, codes.PermissionDenied, errOf(doc.Parent.Documents(ctx).GetAll()))
					assertCode(t, codes.PermissionDenied, errOf(doc.Set(ctx, data{"n": 0})))
					assertCode(t, codes.PermissionDenied, errOf(doc.Delete(ctx)))
					assert.Equal(t, data{"n": int64(1)}, read(t, owner.Doc(path)))
				}
			})
		}
	}
}

func TestMissingEmulatorSaysHowToGetIt(t *testing.T) {
	empty := t.TempDir()
	for _, variable := range []string{"PATH", "HOME", "USERPROFILE", "JAVA_HOME"} {
		t.Setenv(variable, empty)
	}
	for jar, advice := range map[string]string{
		"":                               "gcloud components install",
		filepath.Join(empty, "typo.jar"): "typo.jar",
		"google_test.go":                 "needs Java",
	} {
		t.Setenv("HADOME_FIRESTORE_JAR", jar)
		_, err := firestore.StartGoogle(t.Context(), "127.0.0.1:0", "")
		require.ErrorIs(t, err, firestore.ErrNoGoogle)
		assert.ErrorContains(t, err, advice)
	}
}
