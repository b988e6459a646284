// Package auth is a small in-memory Firebase Auth emulator. It has as much of
// the REST API of Google's emulator as the Admin SDK needs to verify tokens and
// manage users, and as a client SDK needs to sign up and sign in.
//
// It holds one project. Its tokens are unsigned and follow the real clock.
// Unlike Google's, it does not revoke tokens when an email or password changes.
// A route or field that it does not honour is an error that names it.
package auth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"

	"github.com/rs/cors"
)

const (
	toolkitPath = "/identitytoolkit.googleapis.com/v1"
	refreshPath = "/securetoken.googleapis.com/v1/token"
	// owner is the Authorization header that the Admin SDK sends to an emulator.
	owner           = "Bearer owner"
	maxRequestBytes = 1 << 20
)

// Server is the emulator. It is safe for concurrent use.
type Server struct {
	project string
	handler http.Handler

	mu       sync.Mutex // held while an endpoint runs
	accounts map[string]account
}

// New returns an emulator for project, with no users.
func New(project string) *Server {
	s := &Server{project: project, accounts: map[string]account{}}
	const client, admin = "POST " + toolkitPath, "POST " + toolkitPath + "/projects/{project}"

	mux := http.NewServeMux()
	mux.Handle(client+"/accounts:signUp", endpoint(s, s.signUp))
	mux.Handle(client+"/accounts:signInWithPassword", endpoint(s, s.signInWithPassword))
	mux.Handle(client+"/accounts:signInWithCustomToken", endpoint(s, s.signInWithCustomToken))
	mux.Handle(client+"/accounts:lookup", endpoint(s, s.lookupSelf))
	mux.HandleFunc("POST "+refreshPath, s.serveRefresh)
	mux.Handle(admin+"/accounts", s.ownerOnly(endpoint(s, s.create)))
	mux.Handle(admin+"/accounts:lookup", s.ownerOnly(endpoint(s, s.lookup)))
	mux.Handle(admin+"/accounts:update", s.ownerOnly(endpoint(s, s.update)))
	mux.Handle(admin+"/accounts:delete", s.ownerOnly(endpoint(s, s.remove)))
	mux.Handle(admin+"/accounts:batchCreate", s.ownerOnly(endpoint(s, s.batchCreate)))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fail(w, http.StatusNotImplemented,
			fmt.Errorf("NOT_IMPLEMENTED : Hadome's Auth emulator has no %s %s", r.Method, r.URL.Path))
	})
	s.handler = cors.AllowAll().Handler(http.MaxBytesHandler(mux, maxRequestBytes))
	return s
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.handler.ServeHTTP(w, r)
}

// endpoint serves op as JSON, with s.mu held. The SDKs read an error's code
// from its message, so op's errors are worded "CODE" or "CODE : detail".
func endpoint[Request, Response any](s *Server, op func(Request) (Response, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req Request
		dec := json.NewDecoder(r.Body)
		dec.DisallowUnknownFields()
		if err := dec.Decode(&req); err != nil {
			fail(w, http.StatusBadRequest, fmt.Errorf("INVALID_ARGUMENT : %w", err))
			return
		}
		s.mu.Lock()
		resp, err := op(req)
		s.mu.Unlock()
		if err != nil {
			fail(w, http.StatusBadRequest, err)
			return
		}
		respond(w, http.StatusOK, resp)
	}
}

func (s *Server) ownerOnly(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch project := r.PathValue("project"); {
		case r.Header.Get("Authorization") != owner:
			fail(w, http.StatusUnauthorized, fmt.Errorf("INSUFFICIENT_PERMISSION : send Authorization %q", owner))
		case project != s.project:
			fail(w, http.StatusBadRequest, fmt.Errorf("PROJECT_NOT_FOUND : this emulator holds %q, not %q", s.project, project))
		default:
			next.ServeHTTP(w, r)
		}
	}
}

type errorResponse struct {
	Error struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
}

func fail(w http.ResponseWriter, status int, err error) {
	var resp errorResponse
	resp.Error.Code, resp.Error.Message = status, err.Error()
	respond(w, status, resp)
}

func respond(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only when the caller has left
}
