// Package quotastatus lets an app show how many uses are left today, and hide a
// feature that is not ready. It consumes nothing.
package quotastatus

import (
	"context"
	"net/http"

	"github.com/hadome/hadome/internal/app"
	"github.com/hadome/hadome/internal/endpoint"
	"github.com/hadome/hadome/internal/guard"
	"github.com/hadome/hadome/internal/identity"
	"github.com/hadome/hadome/internal/live"
)

// Name is the function's name.
const Name = "quotaStatus"

type status struct {
	Features map[string]guard.Standing `json:"features"`
}

// Handler is the function.
func Handler(a *app.App) http.Handler {
	return endpoint.Query(a.Endpoints, Name, func(ctx context.Context, state *live.State, caller identity.Caller) (status, error) {
		standings, err := a.Endpoints.Guard.Standings(ctx, state, caller)
		return status{standings}, err
	})
}
