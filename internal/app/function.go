package app

import (
	"net/http"

	"github.com/hadome/hadome/internal/endpoint"
	"github.com/hadome/hadome/internal/refusal"
)

// Function is one deployed function.
type Function struct {
	Name string
	// Private is true of one that only Cloud Scheduler may call. Google Cloud
	// enforces that, by how the function is deployed.
	Private bool
	Handler func(*App) http.Handler
}

// Mux serves functions from one instance, each at /NAME, and at
// /PROJECT/REGION/NAME where Firebase's clients look for an emulator's.
func (a *App) Mux(functions []Function) *http.ServeMux {
	mux := http.NewServeMux()
	for _, f := range functions {
		h := f.Handler(a)
		mux.Handle("/"+f.Name, h)
		mux.Handle("/{project}/{region}/"+f.Name, h)
	}
	mux.Handle("/", endpoint.Refusing(refusal.NotServed, a.Policy.Language))
	return mux
}
