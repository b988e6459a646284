package auth_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	firebase "firebase.google.com/go/v4"
	admin "firebase.google.com/go/v4/auth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"github.com/hadome/hadome/internal/emulator/auth"
)

const (
	project = "demo-hadome"
	toolkit = "/identitytoolkit.googleapis.com/v1"
)

var created = time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC)

type fixture struct {
	*testing.T
	server *auth.Server
	host   string
	sdk    *admin.Client
}

func start(t *testing.T) fixture {
	f := fixture{T: t, server: auth.New(project)}
	web := httptest.NewServer(f.server)
	t.Cleanup(web.Close)
	f.host = web.Listener.Addr().String()
	t.Setenv("FIREBASE_AUTH_EMULATOR_HOST", f.host)
	t.Setenv("GCE_METADATA_HOST", "127.0.0.1:1")
	app, err := firebase.NewApp(t.Context(), &firebase.Config{ProjectID: project}, option.WithoutAuthentication())
	require.NoError(t, err)
	f.sdk, err = app.Auth(t.Context())
	require.NoError(t, err)
	return f
}

func (f fixture) verify(idToken string) *admin.Token {
	f.Helper()
	token, err := f.sdk.VerifyIDToken(f.Context(), idToken)
	require.NoError(f, err)
	return token
}

func (f fixture) user(uid string) *admin.UserRecord {
	f.Helper()
	user, err := f.sdk.GetUser(f.Context(), uid)
	require.NoError(f, err)
	return user
}

type response struct {
	LocalID, IDToken, RefreshToken string

	Refreshed string `json:"id_token"`
	Users     []struct{ LocalID, Email string }
	Error     struct{ Message string }
}

func (f fixture) decode(resp *http.Response, err error) (r response) {
	f.Helper()
	require.NoError(f, err)
	defer resp.Body.Close()
	require.NoError(f, json.NewDecoder(resp.Body).Decode(&r))
	require.Equal(f, r.Error.Message == "", resp.StatusCode == http.StatusOK)
	return r
}

func (f fixture) post(path, body string) response {
	return f.decode(http.Post("http://"+f.host+toolkit+path+"?key=any", "application/json", strings.NewReader(body)))
}

func (f fixture) refresh(token string) response {
	form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {token}}
	return f.decode(http.PostForm("http://"+f.host+"/securetoken.googleapis.com/v1/token", form))
}

func TestAdminSDKSeesTheUserThatWasPut(t *testing.T) {
	ways := map[string]func(fixture, auth.User) string{
		"in process": func(f fixture, u auth.User) string { return f.server.Put(u) },
		"over REST": func(f fixture, u auth.User) string {
			token, err := auth.SignUp(f.Context(), f.host, project, u)
			require.NoError(f, err)
			return token
		},
	}
	for name, put := range ways {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			const uid = "a/b 花子"
			first := put(f, auth.User{UID: uid, Created: created, Paid: true})
			assert.Equal(t, uid, f.verify(first).UID)
			assert.Equal(t, "custom", f.verify(first).Firebase.SignInProvider)
			assert.Equal(t, created.UnixMilli(), f.user(uid).UserMetadata.CreationTimestamp)
			assert.Equal(t, map[string]any{"paid": true}, f.user(uid).CustomClaims)

			second := put(f, auth.User{UID: uid, Anonymous: true})
			assert.Equal(t, "anonymous", f.verify(second).Firebase.SignInProvider)
			assert.Zero(t, f.user(uid).UserMetadata.CreationTimestamp)
			assert.Empty(t, f.user(uid).CustomClaims)
			assert.Equal(t, uid, f.verify(first).UID, "the earlier token stays valid")

			_, err := f.sdk.VerifyIDToken(t.Context(), put(f, auth.User{UID: uid, Disabled: true}))
			assert.True(t, admin.IsUserDisabled(err), err)

			f.server.Delete(uid)
			_, err = f.sdk.VerifyIDToken(t.Context(), first)
			assert.True(t, admin.IsUserNotFound(err), err)

			one, another := put(f, auth.User{}), put(f, auth.User{})
			assert.NotEqual(t, f.verify(one).UID, f.verify(another).UID)
		})
	}
}

func TestAdminSDKManagesAUser(t *testing.T) {
	f, ctx := start(t), t.Context()
	user, err := f.sdk.CreateUser(ctx, new(admin.UserToCreate).Email("a@example.com").Password("secret"))
	require.NoError(t, err)
	assert.Positive(t, user.UserMetadata.CreationTimestamp)

	_, err = f.sdk.CreateUser(ctx, new(admin.UserToCreate).UID(user.UID))
	assert.True(t, admin.IsUIDAlreadyExists(err), err)
	_, err = f.sdk.CreateUser(ctx, new(admin.UserToCreate).Email("A@example.com"))
	assert.True(t, admin.IsEmailAlreadyExists(err), err)

	require.NoError(t, f.sdk.SetCustomUserClaims(ctx, user.UID, map[string]any{"paid": true}))
	for _, disabled := range []bool{true, false} {
		user, err = f.sdk.UpdateUser(ctx, user.UID, new(admin.UserToUpdate).Disabled(disabled))
		require.NoError(t, err)
		assert.Equal(t, disabled, user.Disabled)
		assert.Equal(t, map[string]any{"paid": true}, user.CustomClaims)
	}

	require.NoError(t, f.sdk.DeleteUser(ctx, user.UID))
	assert.True(t, admin.IsUserNotFound(f.sdk.DeleteUser(ctx, user.UID)))
}

func TestImportKeepsCreationTimeAndReportsEachFailure(t *testing.T) {
	f := start(t)
	f.server.Put(auth.User{UID: "taken"})
	result, err := f.sdk.ImportUsers(t.Context(), []*admin.UserToImport{
		new(admin.UserToImport).UID("old").Disabled(true).CustomClaims(map[string]any{"paid": true}).
			Metadata(&admin.UserMetadata{CreationTimestamp: created.UnixMilli()}),
		new(admin.UserToImport).UID("taken"),
	})
	require.NoError(t, err)
	assert.Equal(t, []*admin.ErrorInfo{{Index: 1, Reason: "DUPLICATE_LOCAL_ID"}}, result.Errors)
	user := f.user("old")
	assert.Equal(t, created.UnixMilli(), user.UserMetadata.CreationTimestamp)
	assert.Equal(t, map[string]any{"paid": true}, user.CustomClaims)
	assert.True(t, user.Disabled)
}

func TestLinkingKeepsTheAnonymousAccount(t *testing.T) {
	f := start(t)
	guest := f.post("/accounts:signUp", `{"returnSecureToken":true}`)
	assert.Equal(t, "anonymous", f.verify(guest.IDToken).Firebase.SignInProvider)
	before := f.user(guest.LocalID).UserMetadata.CreationTimestamp

	linked := f.post("/accounts:signUp", `{"idToken":"`+guest.IDToken+`","email":"a@example.com","password":"secret"}`)
	assert.Equal(t, "password", f.verify(linked.IDToken).Firebase.SignInProvider)
	assert.Equal(t, before, f.user(guest.LocalID).UserMetadata.CreationTimestamp)

	again := f.post("/accounts:signInWithPassword", `{"email":"a@example.com","password":"secret"}`)
	self := f.post("/accounts:lookup", `{"idToken":"`+again.IDToken+`"}`)
	assert.Equal(t, []struct{ LocalID, Email string }{{guest.LocalID, "a@example.com"}}, self.Users)
}

func TestRefreshFollowsTheAccount(t *testing.T) {
	f := start(t)
	custom, err := f.sdk.CustomTokenWithClaims(t.Context(), "u", map[string]any{"class": "3B"})
	require.NoError(t, err)
	session := f.post("/accounts:signInWithCustomToken", `{"token":"`+custom+`"}`)
	assert.NotContains(t, f.verify(session.IDToken).Claims, "paid")

	f.server.Put(auth.User{UID: "u", Paid: true})
	assert.Subset(t, f.verify(f.refresh(session.RefreshToken).Refreshed).Claims, map[string]any{"paid": true, "class": "3B"})

	f.server.Put(auth.User{UID: "u", Disabled: true})
	assert.Equal(t, "USER_DISABLED", f.refresh(session.RefreshToken).Error.Message)
	assert.Equal(t, "INVALID_REFRESH_TOKEN", f.refresh("nonsense").Error.Message)
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	f := start(t)
	taken := f.post("/accounts:signUp", `{"email":"a@example.com","password":"secret"}`)
	for _, tc := range []struct{ path, body, want string }{
		{"/accounts:signUp", `{"email":"a@example.com","password":"secret"}`, "EMAIL_EXISTS"},
		{"/accounts:signUp", `{"email":"b@example.com","password":"abc"}`, "WEAK_PASSWORD"},
		{"/accounts:signUp", `{"email":"b","password":"secret"}`, "INVALID_EMAIL"},
		{"/accounts:signUp", `{"email":"b@example.com"}`, "MISSING_PASSWORD"},
		{"/accounts:signUp", `{"tenantId":"t"}`, `unknown field "tenantId"`},
		{"/accounts:signInWithPassword", `{"email":"a@example.com","password":"wrong"}`, "INVALID_PASSWORD"},
		{"/accounts:signInWithPassword", `{"email":"b@example.com","password":"secret"}`, "EMAIL_NOT_FOUND"},
		{"/accounts:signInWithCustomToken", `{"token":"` + taken.IDToken + `"}`, "INVALID_CUSTOM_TOKEN"},
		{"/accounts:lookup", `{"idToken":"x"}`, "INVALID_ID_TOKEN"},
		{"/accounts:sendOobCode", `{}`, "has no POST " + toolkit + "/accounts:sendOobCode"},
		{"/projects/" + project + "/accounts:delete", `{}`, "INSUFFICIENT_PERMISSION"},
	} {
		assert.Contains(t, f.post(tc.path, tc.body).Error.Message, tc.want)
	}
	_, err := auth.SignUp(t.Context(), f.host, "demo-other", auth.User{})
	assert.ErrorContains(t, err, `holds "demo-hadome", not "demo-other"`)
}

func TestBrowsersMayCallFromAnyOrigin(t *testing.T) {
	req := httptest.NewRequest(http.MethodOptions, toolkit+"/accounts:signUp", nil)
	req.Header.Set("Origin", "http://localhost:5173")
	req.Header.Set("Access-Control-Request-Method", http.MethodPost)
	req.Header.Set("Access-Control-Request-Headers", "content-type,x-client-version")
	w := httptest.NewRecorder()
	auth.New(project).ServeHTTP(w, req)
	assert.Equal(t, "*", w.Header().Get("Access-Control-Allow-Origin"))
	assert.Equal(t, "content-type,x-client-version", w.Header().Get("Access-Control-Allow-Headers"))
}
