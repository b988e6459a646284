package endpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/hadome/hadome/internal/callable"
	"github.com/hadome/hadome/internal/guard"
	"github.com/hadome/hadome/internal/identity"
	"github.com/hadome/hadome/internal/logging"
	"github.com/hadome/hadome/internal/policy"
	"github.com/hadome/hadome/internal/refusal"
)

// exchange is one request on its way to its reply and its line in the log.
type exchange struct {
	function string
	request  callable.Request
	out      *callable.Responder
	caller   identity.Caller

	attestation identity.Attestation // empty when App Check is off
	attestErr   error

	guard.Result
	reply json.RawMessage
	err   error // a bug, which the caller sees as internal
}

// signedIn reads a request and checks who sent it, lets serve work out the reply
// of a signed-in user, and then answers and logs, whatever happened.
func (e *Endpoints) signedIn(function string, serve func(context.Context, *exchange)) http.Handler {
	return callable.CORS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, start := logging.WithTrace(r), time.Now()
		x := &exchange{function: function}
		if x.request, x.out, x.Refusal = callable.Read(w, r, e.Policy.Language); x.Refusal == nil {
			x.protect(func() {
				if e.identify(ctx, x); x.Refusal == nil {
					serve(ctx, x)
				}
			})
		}
		e.log(ctx, x, time.Since(start)) // first, while the instance is sure of its CPU
		if x.Refusal != nil {
			x.out.Refuse(x.Refusal)
		} else {
			x.out.Result(x.reply)
		}
	}))
}

// attest runs App Check, which refuses a call only where it is enforced.
func (e *Endpoints) attest(ctx context.Context, x *exchange) {
	if e.AppCheck == nil {
		return
	}
	x.attestation, x.attestErr = e.AppCheck.Attest(ctx, x.request.AppCheck)
	switch {
	case x.attestation == identity.AppValid || e.Policy.AppCheck != policy.AppCheckEnforce:
	case x.attestation == identity.AppUnavailable:
		x.Refusal = &refusal.Refusal{Reason: refusal.AuthUnavailable}
	default:
		x.Refusal = &refusal.Refusal{Reason: refusal.Unauthenticated, Cause: refusal.BadAppCheck}
	}
}

// identify checks the app first, so that a call from elsewhere costs no look-up.
func (e *Endpoints) identify(ctx context.Context, x *exchange) {
	if e.attest(ctx, x); x.Refusal != nil {
		return
	}
	x.caller, x.Trace.Err = e.Identity.Verify(ctx, x.request.Token)
	switch err := x.Trace.Err; {
	case errors.Is(err, identity.ErrAnonymous):
		x.Refusal = &refusal.Refusal{Reason: refusal.Unauthenticated, Cause: refusal.Anonymous}
	case errors.Is(err, identity.ErrUnauthenticated):
		x.Refusal = &refusal.Refusal{Reason: refusal.Unauthenticated}
	case err != nil:
		x.Refusal = &refusal.Refusal{Reason: refusal.AuthUnavailable}
	}
}

// protect turns a bug in work into a well-formed error. The framework would
// answer a panic in plain text.
func (x *exchange) protect(work func()) {
	defer func() {
		if p := recover(); p != nil {
			x.err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
		if x.err != nil {
			x.Refusal, x.Trace.Err = &refusal.Refusal{Reason: refusal.Internal}, x.err
		}
	}()
	work()
}
