package app

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/hadome/hadome/internal/endpoint"
	"github.com/hadome/hadome/internal/logging"
	"github.com/hadome/hadome/internal/refusal"
)

// Lazy is an instance that is built for its first request. If that fails, the
// request is refused and the next one tries again, so that a passing fault at
// cold start does not stay for the instance's life.
type Lazy struct {
	Config Config

	mu  sync.Mutex
	app *App
}

// Handler serves with the handler that build makes of the instance.
func (l *Lazy) Handler(build func(*App) http.Handler) http.HandlerFunc {
	var handler http.Handler
	get := func() (http.Handler, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.app == nil {
			a, err := New(context.Background(), l.Config)
			if err != nil {
				return nil, err
			}
			l.app = a
		}
		if handler == nil {
			handler = build(l.app)
		}
		return handler, nil
	}
	return func(w http.ResponseWriter, r *http.Request) {
		h, err := get()
		if err != nil {
			l.Config.Log.LogAttrs(logging.WithTrace(r), slog.LevelError, "the instance could not be built", slog.String("error", err.Error()))
			h = endpoint.Refusing(refusal.CannotCount, l.Config.Policy.Language)
		}
		h.ServeHTTP(w, r)
	}
}
