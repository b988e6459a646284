// Package attempt holds what every provider needs in order to tell a failure
// that cost nothing from one that may have been billed.
package attempt

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/hadome/hadome/shared/llm"
)

// Run makes one request with send. If send fails without ever having had a
// connection, nothing can have been billed, and the error says so.
func Run(ctx context.Context, req llm.Request, send llm.ProviderFunc) (llm.Reply, error) {
	if req.MaxOutputTokens <= 0 {
		// To a provider, zero means no cap at all.
		return llm.Reply{}, &llm.Error{Kind: llm.NotBilled, Err: errors.New("MaxOutputTokens must be positive")}
	}
	var connected atomic.Bool
	reply, err := send(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), req)
	if err != nil && !connected.Load() {
		return llm.Reply{}, &llm.Error{Kind: llm.NotBilled, Err: err}
	}
	if u := reply.Usage; u != nil && (u.Input <= 0 || u.Output < 0 || u.Output == 0 && reply.Text != "") {
		reply.Usage = nil // figures that cannot be the whole bill
	}
	return reply, err
}

// KindOf sorts an HTTP error that came before any output. ownBody tells whether
// its body was in the provider's own format: a server error in any other is a
// gateway's, and says nothing of what happened behind it.
func KindOf(status int, ownBody bool) llm.Kind {
	const clientClosedRequest = 499
	switch status {
	case http.StatusPaymentRequired:
		return llm.Unfunded
	case http.StatusTooManyRequests:
		return llm.RateLimited
	case http.StatusBadGateway, http.StatusGatewayTimeout, http.StatusRequestTimeout, clientClosedRequest:
		return llm.MaybeBilled
	}
	if status >= http.StatusInternalServerError && !ownBody {
		return llm.MaybeBilled
	}
	return llm.NotBilled
}
