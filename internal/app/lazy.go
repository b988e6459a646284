package app

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"sync"

	"github.com/hadome/hadome/internal/endpoint"
	"github.com/hadome/hadome/internal/feature"
	"github.com/hadome/hadome/internal/logging"
	"github.com/hadome/hadome/internal/policy"
	"github.com/hadome/hadome/internal/refusal"
)

// FromEnv is the Config of an instance that has these features, and the policy
// that the environment names.
func FromEnv(ctx context.Context, features []*feature.Feature) (Config, error) {
	return Deployed(ctx, nil, features)
}

// Deployed is like [FromEnv], but a policy's text, unless it is empty, takes the
// place of the one that the environment names.
func Deployed(ctx context.Context, text []byte, features []*feature.Feature) (Config, error) {
	env, err := ReadEnv(ctx)
	if err != nil {
		return Config{}, err
	}
	var p *policy.Policy
	if len(text) > 0 {
		p, err = policy.Parse("the deployed policy", text, features)
	} else {
		p, err = policy.Load(env.Config, features)
	}
	if err != nil {
		return Config{}, err
	}
	return Config{Env: env, Policy: p, Log: logging.New(os.Stdout, env.LogLevel, env.Project)}, nil
}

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
