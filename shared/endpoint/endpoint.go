// Package endpoint makes an HTTP handler of a feature. It runs the checks that
// need no transaction, and hands what passes them to the guard.
package endpoint

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"
	"unicode/utf8"

	"github.com/hadome/hadome/shared/callable"
	"github.com/hadome/hadome/shared/feature"
	"github.com/hadome/hadome/shared/guard"
	"github.com/hadome/hadome/shared/identity"
	"github.com/hadome/hadome/shared/live"
	"github.com/hadome/hadome/shared/logging"
	"github.com/hadome/hadome/shared/policy"
	"github.com/hadome/hadome/shared/refusal"
)

// Endpoints makes the handlers of one instance.
type Endpoints struct {
	Policy   *policy.Policy
	Identity *identity.Verifier
	AppCheck *identity.AppCheck // nil when it is off
	Live     *live.Source
	Guard    *guard.Guard
	Log      *slog.Logger
}

// Feature is the handler of an AI feature.
func (e *Endpoints) Feature(name string) http.Handler {
	if _, served := e.Policy.Features[name]; !served {
		return Refusing(refusal.NotServed, e.Policy.Language)
	}
	return e.signedIn(name, func(ctx context.Context, x *exchange) {
		x.Result = e.call(ctx, x)
		if x.Refusal == nil {
			x.reply, x.err = json.Marshal(x.Result)
		}
	})
}

// call is a signed-in user's way to the guard.
func (e *Endpoints) call(ctx context.Context, x *exchange) guard.Result {
	state, err := e.Live.Get(ctx)
	if err != nil {
		return e.Guard.Refuse(ctx, e.Policy, x.caller, &refusal.Refusal{Reason: refusal.CannotCount}, err)
	}
	if state.IsPaused(x.function) {
		return e.Guard.Refuse(ctx, e.Policy, x.caller, &refusal.Refusal{Reason: refusal.Paused}, nil)
	}
	input, refused := readInput(state.Policy.Features[x.function], x.request)
	if refused != nil {
		return e.Guard.Refuse(ctx, e.Policy, x.caller, refused, nil)
	}
	call := guard.Call{Policy: state.Policy, Caller: x.caller, Feature: x.function, Input: input}
	if x.out.Stream {
		call.OnText = x.out.Piece
	}
	return e.Guard.Do(ctx, call)
}

func readInput(f policy.Feature, req callable.Request) (feature.Input, *refusal.Refusal) {
	input, refused := f.Declared.Read(req.Input, f.Bounds)
	key := req.IdempotencyKey
	switch n := utf8.RuneCountInString(key); {
	case refused != nil || key == "":
	case n > feature.MaxRequestID:
		refused = &refusal.Refusal{Reason: refusal.TooLong, Field: "Idempotency-Key", Limit: new(feature.MaxRequestID), Actual: n}
	case input.RequestID != "" && input.RequestID != key:
		refused = &refusal.Refusal{Reason: refusal.InvalidInput, Cause: refusal.TwoRequestIDs, Field: "requestId"}
	default:
		input.RequestID = key
	}
	return input, refused
}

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

// Refusing is a handler that refuses every call, in the form in which it came.
func Refusing(reason refusal.Reason, lang refusal.Language) http.Handler {
	return callable.CORS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, out, _ := callable.Read(w, r, lang)
		out.Refuse(&refusal.Refusal{Reason: reason})
	}))
}
